#include "objects/keys.h"

#include <pthread.h>

#include "metadata/objects.h"

enum { STOCK_SIZE = 64 };

/* A large write goes in parts. Any count but 0 has collection look for parts that a crash left. */
enum { STOCK_PARTS = 1 };

/* The keys of one store. */
struct batch {
    struct object_key keys[STOCK_SIZE];
    size_t count;
    int64_t filled_at;
    int64_t server; /* on which they were recorded; a failover may have lost that */
};

struct key_stock {
    pthread_mutex_t lock;
    struct arena *arena;
    struct batch *batches[MAX_STORES + 1]; /* each is made when it is first wanted */
    int64_t life;
};

bool keys_reserve(struct db *db, int32_t store_id, struct object_key *keys, size_t count,
                  int32_t parts, int64_t expires_at, struct error *err)
{
    for (size_t i = 0; i < count; i++)
        keys[i] = key_random(store_id);
    return meta_add_pending(db, keys, count, parts, expires_at, err);
}

struct key_stock *key_stock_new(struct arena *arena, int64_t life)
{
    struct key_stock *stock = ARENA_NEW(arena, struct key_stock);

    stock->arena = arena_child(arena);
    stock->life = life;
    pthread_mutex_init(&stock->lock, NULL);
    return stock;
}

/* A batch is replaced early in its life, so that a key has most of that left when it is taken. */
static bool needs_refill(const struct key_stock *stock, const struct db *db,
                         const struct batch *batch)
{
    return batch->count == 0 || clock_now() - batch->filled_at > stock->life / 24 ||
           batch->server != db_pool_server(db->pool);
}

static bool refill(const struct key_stock *stock, struct db *db, int32_t store_id,
                   struct error *err)
{
    struct batch *batch = stock->batches[store_id];

    batch->count = 0;
    batch->filled_at = clock_now();
    if (!keys_reserve(db, store_id, batch->keys, STOCK_SIZE, STOCK_PARTS,
                      batch->filled_at + stock->life, err))
        return false;
    batch->count = STOCK_SIZE;
    batch->server = db_pool_server(db->pool);
    return true;
}

bool key_stock_take(struct key_stock *stock, struct db *db, int32_t store_id,
                    struct object_key *key, struct error *err)
{
    pthread_mutex_lock(&stock->lock);
    if (!stock->batches[store_id])
        stock->batches[store_id] = ARENA_NEW(stock->arena, struct batch);

    struct batch *batch = stock->batches[store_id];
    bool ok = !needs_refill(stock, db, batch) || refill(stock, db, store_id, err);
    if (ok)
        *key = batch->keys[--batch->count];
    pthread_mutex_unlock(&stock->lock);
    return ok;
}
