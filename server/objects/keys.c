#include "objects/keys.h"

#include <pthread.h>

#include "base/crypto.h"

enum { STOCK_SIZE = 64 };

/* A large write goes in parts. Any count but 0 has the collector look for those that a crash left.
 */
enum { STOCK_PARTS = 1 };

struct key_stock {
    pthread_mutex_t lock;
    struct object_key keys[STOCK_SIZE];
    size_t count;
    int64_t life, filled_at;
};

struct param keys_param(struct arena *arena, const struct object_key *keys, size_t count)
{
    struct param_array array = param_array_new(arena, SQL_BYTEA);

    for (size_t i = 0; i < count; i++)
        param_array_add(&array, param_bytea(BYTES_OF(keys[i])));
    return param_array(&array);
}

bool keys_reserve(struct db *db, struct object_key *keys, size_t count, int32_t parts,
                  int64_t expires_at, struct error *err)
{
    random_fill(keys, count * sizeof(*keys));
    return db_query(
        db, "INSERT INTO loose_objects SELECT unnest($1), $2, $3",
        PARAMS(keys_param(db->arena, keys, count), param_time(expires_at), param_integer(parts)),
        NULL, err);
}

bool keys_are_pending(struct db *db, const struct object_key *keys, size_t count,
                      size_t *first_gone, struct error *err)
{
    struct row row;

    if (!db_query(db,
                  "SELECT n - 1 FROM unnest($1) WITH ORDINALITY k (key, n) WHERE (SELECT expires_at"
                  " > now() FROM loose_objects WHERE object = key) IS NOT TRUE ORDER BY n LIMIT 1",
                  PARAMS(keys_param(db->arena, keys, count)), &row, err))
        return false;
    if (!row_next(&row))
        return true;
    *first_gone = (size_t)row_bigint(&row);
    return fail(err, ERR_UPLOAD_GONE, "the upload has been committed already, or has expired");
}

bool keys_abandon(struct db *db, const struct object_key *keys, size_t count, struct error *err)
{
    return db_query(db, "UPDATE loose_objects SET expires_at = now() WHERE object = ANY ($1)",
                    PARAMS(keys_param(db->arena, keys, count)), NULL, err);
}

struct key_stock *key_stock_new(struct arena *arena, int64_t life)
{
    struct key_stock *stock = ARENA_NEW(arena, struct key_stock);

    stock->life = life;
    pthread_mutex_init(&stock->lock, NULL);
    return stock;
}

bool key_stock_take(struct key_stock *stock, struct db *db, struct object_key *key,
                    struct error *err)
{
    pthread_mutex_lock(&stock->lock);
    if (stock->count == 0 || clock_now() - stock->filled_at > stock->life / 24) {
        stock->filled_at = clock_now();
        stock->count = keys_reserve(db, stock->keys, STOCK_SIZE, STOCK_PARTS,
                                    stock->filled_at + stock->life, err)
                           ? STOCK_SIZE
                           : 0;
    }

    bool taken = stock->count > 0;
    if (taken)
        *key = stock->keys[--stock->count];
    pthread_mutex_unlock(&stock->lock);
    return taken;
}
