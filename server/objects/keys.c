#include "objects/keys.h"

#include <pthread.h>

#include "base/crypto.h"
#include "metadata/objects.h"

enum { STOCK_SIZE = 64 };

/* A large write goes in parts. Any count but 0 has collection look for parts that a crash left. */
enum { STOCK_PARTS = 1 };

struct key_stock {
    pthread_mutex_t lock;
    struct object_key keys[STOCK_SIZE];
    size_t count;
    int64_t life, filled_at;
};

bool keys_reserve(struct db *db, struct object_key *keys, size_t count, int32_t parts,
                  int64_t expires_at, struct error *err)
{
    random_fill(keys, count * sizeof(*keys));
    return meta_add_pending(db, keys, count, parts, expires_at, err);
}

struct key_stock *key_stock_new(struct arena *arena, int64_t life)
{
    struct key_stock *stock = ARENA_NEW(arena, struct key_stock);

    stock->life = life;
    pthread_mutex_init(&stock->lock, NULL);
    return stock;
}

/* A stock is replaced early in its life, so that a key has most of that left when it is taken. */
static bool needs_refill(const struct key_stock *stock)
{
    return stock->count == 0 || clock_now() - stock->filled_at > stock->life / 24;
}

static bool refill(struct key_stock *stock, struct db *db, struct error *err)
{
    stock->count = 0;
    stock->filled_at = clock_now();
    if (!keys_reserve(db, stock->keys, STOCK_SIZE, STOCK_PARTS, stock->filled_at + stock->life,
                      err))
        return false;
    stock->count = STOCK_SIZE;
    return true;
}

bool key_stock_take(struct key_stock *stock, struct db *db, struct object_key *key,
                    struct error *err)
{
    pthread_mutex_lock(&stock->lock);

    bool ok = !needs_refill(stock) || refill(stock, db, err);
    if (ok)
        *key = stock->keys[--stock->count];
    pthread_mutex_unlock(&stock->lock);
    return ok;
}
