/* Typed growable arrays. A zeroed one is empty. */
#pragma once

#include <string.h>

#include "base/util.h"

#define VEC(type)                       \
	struct {                        \
		type *items;            \
		size_t count, capacity; \
	}

/* Returns the array with room for `needed` items; out of memory, it keeps its old capacity. */
void *vec_grow(void *items, size_t *capacity, size_t needed, size_t item_size);

/* False when memory runs out; the array is then unchanged. */
#define vec_reserve(vec, needed)                                                                  \
	((needed) <= (vec)->capacity ||                                                           \
	 ((vec)->items = vec_grow((vec)->items, &(vec)->capacity, needed, sizeof(*(vec)->items)), \
	  (needed) <= (vec)->capacity))

#define vec_push(vec, ...) \
	(vec_reserve(vec, (vec)->count + 1) && ((vec)->items[(vec)->count++] = (__VA_ARGS__), true))

#define vec_for_each(item, vec)                            \
	for (__typeof__((vec)->items) item = (vec)->items; \
	     item && item < (vec)->items + (vec)->count; item++)

#define vec_sort(vec, compare)                                                             \
	do {                                                                               \
		if ((vec)->count > 1)                                                      \
			qsort((vec)->items, (vec)->count, sizeof(*(vec)->items), compare); \
	} while (0)

#define vec_free(vec) (free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)

/*
 * For an array sorted by its uint64_t member `key`: the last item whose key is at most `value`,
 * or NULL.
 */
#define vec_floor(vec, key, value)                                                            \
	((__typeof__((vec)->items))array_floor((vec)->items, (vec)->count,                    \
					       sizeof(*(vec)->items),                         \
					       offsetof(__typeof__(*(vec)->items), key), value))

void *array_floor(const void *items, size_t count, size_t item_size, size_t key_offset,
		  uint64_t value);

/* For such an array: opens a place for an item with that key and returns it, or NULL. */
#define vec_insert_sorted(vec, key, value) \
	({ \
		__typeof__((vec)->items) place_ = NULL; \
		if (vec_reserve(vec, (vec)->count + 1)) { \
			place_ = vec_floor(vec, key, value); \
			place_ = place_ ? place_ + 1 : (vec)->items; \
			memmove(place_ + 1, place_, (size_t)((vec)->items + (vec)->count++ - place_) * sizeof(*place_)); \
		} \
		place_; \
	})
