#include "unwind/rule_cache.h"

static struct rule_entry *set_of(struct rule_cache *cache, uint64_t serial, uint64_t key)
{
	uint32_t hash =
		((uint32_t)key ^ (uint32_t)(key >> 32) ^ (uint32_t)serial << 20) * 0x9e3779b1;

	return cache->sets[hash >> (32 - RULE_CACHE_SET_BITS)];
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

void rule_cache_add(struct rule_cache *cache, uint64_t serial, uint64_t key,
		    const struct rule *rule)
{
	struct rule_entry *set = set_of(cache, serial, key), *oldest = set;
	uint32_t now = ++cache->clock;

	for (struct rule_entry *entry = set; entry < set + RULE_CACHE_WAYS; entry++)
		if (now - entry->last_use > now - oldest->last_use)
			oldest = entry;
	*oldest = (struct rule_entry){ serial, key, now, *rule };
}
