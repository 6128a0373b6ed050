#include "base/cache.h"

#include <assert.h>
#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <sys/queue.h>

struct cache_entry {
    struct bytes key;
    const void *value;
    struct arena *home;    /* holds the entry too */
    atomic_int references; /* one for each holder, and one until it is evicted */
    TAILQ_ENTRY(cache_entry) by_age;
};

/* While the lock is free, the tree and the list have the same entries, and `size` is in budget. */
struct cache {
    pthread_mutex_t lock;
    void *by_key;                     /* a tsearch tree */
    TAILQ_HEAD(, cache_entry) by_age; /* the least recently used first */
    size_t size;                      /* of the entries' homes */
    size_t budget;
};

static int compare_keys(const void *a, const void *b)
{
    const struct cache_entry *left = a, *right = b;

    return bytes_compare(left->key, right->key);
}

static void release(void *object)
{
    struct cache_entry *entry = object;
    int before = atomic_fetch_sub(&entry->references, 1);

    assert(before > 0);
    if (before == 1)
        arena_free(entry->home);
}

static struct cache_entry *find(const struct cache *cache, struct bytes key)
{
    struct cache_entry **found =
        tfind(&(struct cache_entry){.key = key}, &cache->by_key, compare_keys);

    return found ? *found : NULL;
}

/* Accepts NULL. The caller has the lock. */
static void evict(struct cache *cache, struct cache_entry *entry)
{
    if (!entry)
        return;
    assert(cache->size >= arena_size(entry->home)); /* or a home has grown since it was put */
    tdelete(entry, &cache->by_key, compare_keys);
    TAILQ_REMOVE(&cache->by_age, entry, by_age);
    cache->size -= arena_size(entry->home);
    release(entry);
}

static void destroy(void *object)
{
    struct cache *cache = object;

    tdestroy(cache->by_key, release);
    pthread_mutex_destroy(&cache->lock);
}

struct cache *cache_new(struct arena *arena, size_t budget)
{
    struct cache *cache = ARENA_NEW(arena, struct cache);

    pthread_mutex_init(&cache->lock, NULL);
    TAILQ_INIT(&cache->by_age);
    cache->budget = budget;
    arena_defer(arena, destroy, cache);
    return cache;
}

const void *cache_get(struct cache *cache, struct bytes key, struct arena *holder)
{
    pthread_mutex_lock(&cache->lock);
    struct cache_entry *entry = find(cache, key);
    if (entry) {
        atomic_fetch_add(&entry->references, 1);
        TAILQ_REMOVE(&cache->by_age, entry, by_age);
        TAILQ_INSERT_TAIL(&cache->by_age, entry, by_age);
    }
    pthread_mutex_unlock(&cache->lock);

    if (!entry)
        return NULL;
    arena_defer(holder, release, entry);
    return entry->value;
}

void cache_put(struct cache *cache, struct bytes key, const void *value, struct arena *home,
               struct arena *holder)
{
    struct cache_entry *entry = ARENA_NEW(home, struct cache_entry);

    assert(home != holder);
    *entry = (struct cache_entry){
        .key = bytes_copy(home, key), .value = value, .home = home, .references = 2};
    arena_defer(holder, release, entry);

    pthread_mutex_lock(&cache->lock);
    evict(cache, find(cache, key));
    or_abort(tsearch(entry, &cache->by_key, compare_keys));
    TAILQ_INSERT_TAIL(&cache->by_age, entry, by_age);
    cache->size += arena_size(home);
    while (cache->size > cache->budget)
        evict(cache, TAILQ_FIRST(&cache->by_age));
    pthread_mutex_unlock(&cache->lock);
}

void cache_forget(struct cache *cache, struct bytes key)
{
    pthread_mutex_lock(&cache->lock);
    evict(cache, find(cache, key));
    pthread_mutex_unlock(&cache->lock);
}

size_t cache_size(struct cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    size_t size = cache->size;
    pthread_mutex_unlock(&cache->lock);
    return size;
}
