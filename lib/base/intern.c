#include "base/intern.h"

#include <string.h>

void intern_free(struct intern *table)
{
	buffer_free(&table->keys);
	vec_free(&table->ends);
	free(table->slots);
	*table = (struct intern){ .key_size = table->key_size };
}

size_t intern_key_size(const struct intern *table, uint32_t id)
{
	if (table->key_size)
		return table->key_size;
	return table->ends.items[id] - (id ? table->ends.items[id - 1] : 0);
}

/* These are inlined where the size is a constant, which leaves no loop and no call of memcmp(). */
#define SPECIALISED static inline __attribute__((always_inline))

/* 32-bit multiplies only: this runs for every frame of every sample on an ARMv7 core. */
SPECIALISED uint32_t hash(const uint8_t *key, size_t size)
{
	uint32_t state = (uint32_t)size, word;

	for (; size >= sizeof(word); size -= sizeof(word), key += sizeof(word)) {
		memcpy(&word, key, sizeof(word));
		state = (state ^ word) * 0x9e3779b1U;
		state ^= state >> 15;
	}
	for (; size; size--)
		state = (state ^ *key++) * 0x9e3779b1U;
	state *= 0x85ebca6bU;
	return state ^ (state >> 16);
}

SPECIALISED bool has_same_words(const uint8_t *left, const uint8_t *right, size_t size)
{
	uint32_t difference = 0, a, b;

	for (size_t at = 0; at < size; at += sizeof(a)) {
		memcpy(&a, left + at, sizeof(a));
		memcpy(&b, right + at, sizeof(b));
		difference |= a ^ b;
	}
	return !difference;
}

/*
 * A slot holds a key's number plus one. That is below slot_count, and the bits above it hold those
 * of the key's hash, so that passing other keys needs no look at them.
 */
struct place {
	uint32_t *slot; /* that holds the key, or the empty one where it belongs */
	uint32_t tag;
};

static uint32_t number_in(const struct intern *table, uint32_t slot)
{
	return (slot & (table->slot_count - 1)) - 1;
}

SPECIALISED struct place search(const struct intern *table, const void *key, size_t size,
				bool is_words)
{
	uint32_t mask = table->slot_count - 1, hashed = hash(key, size), tag = hashed & ~mask;

	for (uint32_t at = hashed & mask;; at = (at + 1) & mask) {
		uint32_t *slot = &table->slots[at], id = number_in(table, *slot);

		if (!*slot ||
		    ((*slot & ~mask) == tag &&
		     (is_words ? has_same_words(table->keys.items + id * size, key, size)
			       : intern_key_size(table, id) == size &&
					 (!size || !memcmp(intern_key(table, id), key, size)))))
			return (struct place){ slot, tag };
	}
}

static struct place place_of(const struct intern *table, const void *key, size_t size)
{
	/* Those of stacks, rows and frames, and of the recorder's caches. */
	if (table->key_size == 8)
		return search(table, key, 8, true);
	if (table->key_size == 12)
		return search(table, key, 12, true);
	if (table->key_size == 16)
		return search(table, key, 16, true);
	if (table->key_size == 24)
		return search(table, key, 24, true);
	return search(table, key, size, false);
}

static bool make_room(struct intern *table)
{
	uint32_t slot_count = MAX(table->slot_count, 16);

	if (table->count < table->slot_count / 4 * 3)
		return true;
	while (slot_count && table->count >= slot_count / 4 * 3)
		slot_count *= 2;

	uint32_t *slots = slot_count ? calloc(slot_count, sizeof(*slots)) : NULL;

	if (!slots)
		return false;
	free(table->slots);
	table->slots = slots;
	table->slot_count = slot_count;
	for (uint32_t id = 0; id < table->count; id++) {
		struct place place =
			place_of(table, intern_key(table, id), intern_key_size(table, id));

		*place.slot = place.tag | (id + 1);
	}
	return true;
}

bool intern_find(const struct intern *table, const void *key, size_t size, uint32_t *id)
{
	uint32_t found = table->slots ? *place_of(table, key, size).slot : 0;

	if (found)
		*id = number_in(table, found);
	return found;
}

static bool append_key(struct intern *table, const void *key, size_t size)
{
	buffer_bytes(&table->keys, key, size);
	return !table->keys.failed && table->keys.count <= UINT32_MAX &&
	       (table->key_size || vec_push(&table->ends, (uint32_t)table->keys.count));
}

uint32_t intern_add(struct intern *table, const void *key, size_t size)
{
	struct place place = !table->failed && make_room(table) ? place_of(table, key, size)
								: (struct place){ 0 };

	if (place.slot && !*place.slot && append_key(table, key, size))
		*place.slot = place.tag | ++table->count;
	if (place.slot && *place.slot)
		return number_in(table, *place.slot);
	table->failed = true;
	return 0;
}

uint32_t intern_add_string(struct intern *table, const char *text)
{
	return intern_add(table, text, strlen(text) + 1);
}

void *intern_extend(struct intern *table, uint32_t count)
{
	uint64_t size = (uint64_t)count * table->key_size;
	void *keys = size <= UINT32_MAX - table->keys.count
			     ? buffer_extend(&table->keys, (size_t)size)
			     : NULL;

	free(TAKE(table->slots));
	table->slot_count = 0;
	table->failed |= !keys;
	table->count += keys ? count : 0;
	return keys;
}
