#include "commit/idempotency.h"

struct idempotency idempotency_of(struct arena *arena, int32_t principal, const char *key,
                                  const char *method, const char *target, struct bytes body)
{
    struct digest content = digest_of(body);
    struct buf request = {.arena = arena};

    buf_add(&request, BYTES_OF(content));
    buf_printf(&request, "%s %s", method, target);
    return (struct idempotency){
        true, digest_of(bytes_of_text(arena_printf(arena, "%d %s", principal, key))),
        digest_of(buf_bytes(&request))};
}

bool idempotency_lock(struct db *db, const struct idempotency *key, struct error *err)
{
    return !key->is_set || db_query(db, "SELECT lock_idempotency_key($1)",
                                    PARAMS(param_bytea(BYTES_OF(key->key))), NULL, err);
}

bool idempotency_recall(struct db *db, const struct idempotency *key, json_t **reply,
                        struct error *err)
{
    struct row row;

    *reply = NULL;
    if (!key->is_set)
        return true;
    if (!db_query(db, "SELECT request, reply, version FROM idempotency_keys WHERE key = $1",
                  PARAMS(param_bytea(BYTES_OF(key->key))), &row, err))
        return false;
    if (!row_next(&row))
        return true;
    if (!bytes_equal(row_bytea(&row), BYTES_OF(key->request)))
        return fail(err, ERR_KEY_REUSED,
                    "this Idempotency-Key has been used with another method, path or body");
    if (!json_parse(db->arena, row_bytea(&row), reply, err))
        return false;
    if (!row_is_null(&row))
        json_object_set_new(*reply, "version", json_integer(row_bigint(&row)));
    return true;
}

bool idempotency_record(struct db *db, const struct idempotency *key, const json_t *reply,
                        struct error *err)
{
    return !key->is_set ||
           db_query(db, "INSERT INTO idempotency_keys VALUES ($1, $2, $3)",
                    PARAMS(param_bytea(BYTES_OF(key->key)), param_bytea(BYTES_OF(key->request)),
                           param_json(db->arena, reply)),
                    NULL, err);
}
