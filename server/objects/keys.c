#include "objects/keys.h"

#include <pthread.h>

#include "base/crypto.h"

enum { STOCK_SIZE = 64 };

#define STOCK_LIFE (LOOSE_LIFE / 24)

struct key_stock {
    pthread_mutex_t lock;
    struct object_key keys[STOCK_SIZE];
    size_t count;
    int64_t filled_at;
};

bool keys_reserve(struct db *db, struct object_key *keys, size_t count, struct error *err)
{
    struct param_array array = param_array_new(db->arena, SQL_BYTEA);

    random_fill(keys, count * sizeof(*keys));
    for (size_t i = 0; i < count; i++)
        param_array_add(&array, param_bytea(BYTES_OF(keys[i])));
    return db_query(db, "INSERT INTO loose_objects SELECT unnest($1), $2",
                    PARAMS(param_array(&array), param_time(clock_now() + LOOSE_LIFE)), NULL, err);
}

struct key_stock *key_stock_new(struct arena *arena)
{
    struct key_stock *stock = ARENA_NEW(arena, struct key_stock);

    pthread_mutex_init(&stock->lock, NULL);
    return stock;
}

bool key_stock_take(struct key_stock *stock, struct db *db, struct object_key *key,
                    struct error *err)
{
    pthread_mutex_lock(&stock->lock);
    if (stock->count == 0 || clock_now() - stock->filled_at > STOCK_LIFE) {
        stock->filled_at = clock_now();
        stock->count = keys_reserve(db, stock->keys, STOCK_SIZE, err) ? STOCK_SIZE : 0;
    }

    bool taken = stock->count > 0;
    if (taken)
        *key = stock->keys[--stock->count];
    pthread_mutex_unlock(&stock->lock);
    return taken;
}
