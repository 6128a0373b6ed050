/*
 * Immutable values under a memory budget; the least recently used go first. Safe on any thread.
 * A value stays valid, even once evicted, until the arena that holds it is freed.
 */
#ifndef TARN_BASE_CACHE_H
#define TARN_BASE_CACHE_H

#include "base/bytes.h"

struct cache;

/* Lives as long as `arena`, and must outlive every holder. */
struct cache *cache_new(struct arena *arena, size_t budget);

/* NULL if absent. */
const void *cache_get(struct cache *cache, struct bytes key, struct arena *holder);
/* Takes over `home`, the arena that the value lives in, and replaces any value under `key`. */
void cache_put(struct cache *cache, struct bytes key, const void *value, struct arena *home,
               struct arena *holder);
void cache_forget(struct cache *cache, struct bytes key);
size_t cache_size(struct cache *cache);

#endif
