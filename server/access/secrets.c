#include "access/secrets.h"

#include <pthread.h>

#include "base/clock.h"

#define FRESH_FOR SECOND
#define USABLE_FOR (60 * SECOND)

struct vault {
    pthread_mutex_t lock;
    struct secrets secrets;
    int64_t read_at, tried_at; /* monotonic; 0 for never */
};

struct vault *vault_new(struct arena *arena)
{
    struct vault *vault = ARENA_NEW(arena, struct vault);

    pthread_mutex_init(&vault->lock, NULL);
    return vault;
}

bool secrets_create(struct db *db, struct error *err)
{
    struct digest keys[2];

    random_fill(keys, sizeof(keys));
    return db_query(db, "SELECT create_secrets($1, $2)",
                    PARAMS(param_bytea(BYTES_OF(keys[0])), param_bytea(BYTES_OF(keys[1]))), NULL,
                    err);
}

static bool load(struct db *db, struct secrets *secrets, struct error *err)
{
    struct row rows;

    if (!db_query(db,
                  "SELECT key, (SELECT value FROM secrets WHERE name = 'mask'),"
                  " (SELECT value FROM secrets WHERE name = 'shared_ids') FROM seal_keys"
                  " WHERE ends_at > now() ORDER BY signs_from <= now() DESC, id DESC LIMIT $1",
                  PARAMS(param_bigint(SEAL_MAX_KEYS)), &rows, err))
        return false;
    if (row_count(&rows) == 0)
        return fail(err, ERR_INTERNAL, "the database has no key to seal with");
    for (secrets->seal.count = 0; row_next(&rows); secrets->seal.count++) {
        row_fixed(&rows, &secrets->seal.keys[secrets->seal.count], sizeof(struct digest));
        row_fixed(&rows, &secrets->mask_key, sizeof(secrets->mask_key));
        row_fixed(&rows, &secrets->shared_id_key, sizeof(secrets->shared_id_key));
    }
    return true;
}

bool vault_read(struct vault *vault, struct db *db, struct secrets *secrets, struct error *err)
{
    pthread_mutex_lock(&vault->lock);

    int64_t now = clock_monotonic();
    if (!vault->read_at || now - vault->tried_at >= FRESH_FOR) {
        if (load(db, &vault->secrets, err))
            vault->read_at = now;
        vault->tried_at = vault->read_at == now ? now : clock_monotonic();
    }

    bool usable = vault->read_at && now - vault->read_at < USABLE_FOR;
    *secrets = vault->secrets;
    pthread_mutex_unlock(&vault->lock);
    return usable || fail(err, ERR_UNAVAILABLE, "the database cannot be reached");
}

bool secrets_rotate(struct db *db, int64_t grace, struct rotation *rotation, struct error *err)
{
    struct digest key;
    struct row row;

    random_fill(&key, sizeof(key));
    if (!db_query_row(db, "SELECT rotate_seal_key($1, $2)",
                      PARAMS(param_bytea(BYTES_OF(key)), param_integer((int32_t)grace)), &row, err))
        return false;
    rotation->signs_from = row_time(&row);
    rotation->old_keys_end = rotation->signs_from + grace * SECOND;
    return true;
}
