#include "base/vec.h"

void *vec_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
	size_t larger = MAX(needed, *capacity + *capacity / 2 + 4);
	void *grown = reallocarray(items, larger, item_size);

	if (!grown)
		return items;
	*capacity = larger;
	return grown;
}

void *array_floor(const void *items, size_t count, size_t item_size, size_t key_offset,
		  uint64_t value)
{
	const char *base = items;
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (*(const uint64_t *)(base + middle * item_size + key_offset) <= value)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? (void *)(base + (low - 1) * item_size) : NULL;
}
