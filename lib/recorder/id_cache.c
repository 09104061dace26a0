#include "recorder/id_cache.h"

void id_cache_clear(struct id_cache *cache)
{
	intern_free(&cache->keys);
	vec_free(&cache->ids);
}

bool id_cache_find(const struct id_cache *cache, struct id_key key, uint32_t *id)
{
	uint32_t place;

	if (!intern_find(&cache->keys, &key, sizeof(key), &place))
		return false;
	*id = cache->ids.items[place];
	return true;
}

void id_cache_add(struct id_cache *cache, struct id_key key, uint32_t id)
{
	cache->keys.key_size = sizeof(key);
	if (!vec_reserve(&cache->ids, cache->ids.count + 1))
		return;
	intern_add(&cache->keys, &key, sizeof(key));
	if (cache->keys.count > cache->ids.count)
		cache->ids.items[cache->ids.count++] = id;
}
