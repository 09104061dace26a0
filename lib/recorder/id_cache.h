/* Numbers in the open profile, by the serial numbers of what they were made from. */
#pragma once

#include "base/intern.h"

struct id_key {
	uint64_t first, second;
	int64_t detail;
};

/* A zeroed one is empty. */
struct id_cache {
	struct intern keys;
	VEC(uint32_t) ids;
};

void id_cache_clear(struct id_cache *cache);
bool id_cache_find(const struct id_cache *cache, struct id_key key, uint32_t *id);
/* Without memory, it is merely not kept. */
void id_cache_add(struct id_cache *cache, struct id_key key, uint32_t id);
