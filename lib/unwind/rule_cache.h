/* A bounded number of rules; the least recently used of a set gives way. A zeroed one is empty. */
#pragma once

#include "unwind/rule.h"

enum {
	RULE_CACHE_SET_BITS = 11,
	RULE_CACHE_WAYS = 4,
};

struct rule_entry {
	uint64_t serial; /* of the image; never 0 and never reused */
	uint64_t key;
	uint32_t last_use;
	struct rule rule;
};

struct rule_cache {
	uint32_t clock, additions;
	uint32_t mask; /* of the sets in use. They double as needed, so that the rest takes no
			  memory. */
	struct rule_entry sets[1 << RULE_CACHE_SET_BITS][RULE_CACHE_WAYS];
};

/* Valid until the next addition; NULL if it is not there. */
const struct rule *rule_cache_find(struct rule_cache *cache, uint64_t serial, uint64_t key);
void rule_cache_add(struct rule_cache *cache, uint64_t serial, uint64_t key,
		    const struct rule *rule);
