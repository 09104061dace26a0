/*
 * A set of byte strings that numbers its members 0, 1, 2... in order of arrival. A zeroed one is
 * empty and takes keys of any size; set key_size first if all keys have one size. Keys are compared
 * as bytes, so a struct used as a key must have no padding.
 */
#pragma once

#include "base/buffer.h"

struct intern {
	size_t key_size;
	uint32_t count;
	bool failed; /* memory ran out, and intern_add() gave 0 instead of a new number */
	struct buffer keys;
	VEC(uint32_t) ends; /* of each key in keys, unless key_size is set */
	uint32_t *slots;
	uint32_t slot_count;
};

/* Leaves it empty and usable, with the same key_size. */
void intern_free(struct intern *table);
uint32_t intern_add(struct intern *table, const void *key, size_t size);
uint32_t intern_add_string(struct intern *table, const char *text);
/*
 * Adds `count` keys of key_size for the caller to fill in, and returns them or NULL. This spares
 * hashing keys that are known to differ: intern_find() finds nothing until the next intern_add().
 */
void *intern_extend(struct intern *table, uint32_t count);
bool intern_find(const struct intern *table, const void *key, size_t size, uint32_t *id);
size_t intern_key_size(const struct intern *table, uint32_t id);

/* Valid until the next key is added. */
static inline const void *intern_key(const struct intern *table, uint32_t id)
{
	if (table->key_size)
		return table->keys.items + (size_t)id * table->key_size;
	return table->keys.items + (id ? table->ends.items[id - 1] : 0);
}
