/*
 * Keeps immutable values within a number of bytes, and evicts the least recently used first. Safe
 * on any thread.
 *
 * Each value lives in an arena of its own, its *home*, whose size is what it costs. A caller that
 * gets or puts a value names a *holder*: an arena of the caller's, such as a request's. The value
 * stays valid until that holder is freed, even if it is evicted meanwhile. A home is freed when the
 * cache and the last holder have both let go of it, on whichever thread that happens.
 */
#ifndef TARN_BASE_CACHE_H
#define TARN_BASE_CACHE_H

#include "base/bytes.h"

struct cache;

/* Lives as long as `arena`, and must outlive every holder. */
struct cache *cache_new(struct arena *arena, size_t budget);

/* NULL if absent. */
const void *cache_get(struct cache *cache, struct bytes key, struct arena *holder);
/* Takes over `home`, in which nobody may allocate afterwards. Replaces any value under `key`. */
void cache_put(struct cache *cache, struct bytes key, const void *value, struct arena *home,
               struct arena *holder);
void cache_forget(struct cache *cache, struct bytes key);
/* The bytes of the values that have not been evicted. */
size_t cache_size(struct cache *cache);

#endif
