#include "unwind/rule_cache.h"

struct rule *rule_cache_slot(struct rule_cache *cache, uint64_t serial, uint64_t key, bool *found)
{
	uint32_t hash =
		((uint32_t)key ^ (uint32_t)(key >> 32) ^ (uint32_t)serial << 20) * 0x9e3779b1;
	struct rule_entry *set = cache->sets[hash >> (32 - RULE_CACHE_SET_BITS)];
	struct rule_entry *oldest = set;
	uint32_t now = ++cache->clock;

	for (struct rule_entry *entry = set; entry < set + RULE_CACHE_WAYS; entry++) {
		if (entry->key == key && entry->serial == serial) {
			entry->last_use = now;
			*found = true;
			return &entry->rule;
		}
		if (now - entry->last_use > now - oldest->last_use)
			oldest = entry;
	}
	*oldest = (struct rule_entry){ .serial = serial, .key = key, .last_use = now };
	*found = false;
	return &oldest->rule;
}
