#include "metadata/retries.h"

#include "db/query.h"

STATEMENT(lock_idempotency_key, "SELECT lock_idempotency_key($key)");

bool meta_lock_idempotency_key(struct db *db, struct digest key, struct error *err)
{
    return db_run(db, &lock_idempotency_key, ARGS(arg_bytes("key", BYTES_OF(key))), err);
}

static const struct db_column reply_columns[] = {
    COLUMN(struct stored_reply, request, KEY),
    COLUMN(struct stored_reply, reply, JSON),
    OPTIONAL_COLUMN(struct stored_reply, version, BIGINT),
    END_OF_COLUMNS,
};

QUERY(find_reply, struct stored_reply, reply_columns,
      "SELECT request, reply, version FROM idempotency_keys WHERE key = $key");

bool meta_find_reply(struct db *db, struct arena *arena, struct digest key,
                     struct stored_reply *reply, bool *found, struct error *err)
{
    return DB_FIND(db, find_reply, ARGS(arg_bytes("key", BYTES_OF(key))), arena, reply, found, err);
}

STATEMENT(store_reply,
          "INSERT INTO idempotency_keys (key, request, reply) VALUES ($key, $request, $reply)");

bool meta_store_reply(struct db *db, struct digest key, struct digest request, const json_t *reply,
                      struct error *err)
{
    return db_run(db, &store_reply,
                  ARGS(arg_bytes("key", BYTES_OF(key)), arg_bytes("request", BYTES_OF(request)),
                       arg_json("reply", reply)),
                  err);
}

VALUE_QUERY(expire_keys, BOOLEAN, "SELECT expire_idempotency_keys($life, $limit)");

bool meta_expire_idempotency_keys(struct db *db, int64_t life, int32_t limit, bool *has_more,
                                  struct error *err)
{
    return DB_ONE(db, expire_keys, ARGS(arg_integer("life", life), arg_integer("limit", limit)),
                  NULL, has_more, err);
}

static const struct db_column stream_columns[] = {
    COLUMN(struct stream_state, position, BIGINT),
    COLUMN(struct stream_state, version, BIGINT),
    END_OF_COLUMNS,
};

QUERY(read_stream, struct stream_state, stream_columns,
      "SELECT position, version FROM streams"
      " WHERE lineage_id = $lineage_id AND principal_id = $principal AND id = $id");

bool meta_read_stream(struct db *db, struct lineage lineage, int32_t principal, const char *id,
                      struct stream_state *stream, struct error *err)
{
    bool found;

    *stream = (struct stream_state){0};
    return DB_FIND(
        db, read_stream,
        ARGS(ARG_LINEAGE(lineage), arg_integer("principal", principal), arg_text("id", id)), NULL,
        stream, &found, err);
}
