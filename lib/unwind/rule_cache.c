#include "unwind/rule_cache.h"

static struct rule_entry *set_of(struct rule_cache *cache, uint64_t serial, uint64_t key)
{
	uint32_t hash =
		((uint32_t)key ^ (uint32_t)(key >> 32) ^ (uint32_t)serial << 20) * 0x9e3779b1;

	return cache->sets[hash >> (32 - RULE_CACHE_SET_BITS) & cache->mask];
}

const struct rule *rule_cache_find(struct rule_cache *cache, uint64_t serial, uint64_t key)
{
	struct rule_entry *set = set_of(cache, serial, key);

	for (struct rule_entry *entry = set; entry < set + RULE_CACHE_WAYS; entry++) {
		if (entry->key == key && entry->serial == serial) {
			entry->last_use = ++cache->clock;
			return &entry->rule;
		}
	}
	return NULL;
}

static void double_sets(struct rule_cache *cache)
{
	uint32_t count = cache->mask + 1;

	cache->mask |= count;
	for (uint32_t set = 0; set < count; set++) {
		for (size_t way = 0; way < RULE_CACHE_WAYS; way++) {
			struct rule_entry *entry = &cache->sets[set][way];
			struct rule_entry *home = set_of(cache, entry->serial, entry->key) + way;

			if (!entry->serial || home == entry)
				continue;
			*home = *entry;
			*entry = (struct rule_entry){ 0 };
		}
	}
}

void rule_cache_add(struct rule_cache *cache, uint64_t serial, uint64_t key,
		    const struct rule *rule)
{
	/* At one rule a set, few sets have overflowed yet. */
	if (++cache->additions > cache->mask && cache->mask + 1 < ARRAY_SIZE(cache->sets))
		double_sets(cache);

	struct rule_entry *set = set_of(cache, serial, key), *oldest = set;
	uint32_t now = ++cache->clock;

	for (struct rule_entry *entry = set; entry < set + RULE_CACHE_WAYS; entry++)
		if (now - entry->last_use > now - oldest->last_use)
			oldest = entry;
	*oldest = (struct rule_entry){ serial, key, now, *rule };
}
