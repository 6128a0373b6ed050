#include "metadata/tokens.h"

#include "db/query.h"

static const struct db_column token_columns[] = {
    COLUMN(struct token_record, id, TEXT),
    OPTIONAL_COLUMN(struct token_record, name, TEXT),
    COLUMN(struct token_record, created_at, TIME),
    OPTIONAL_COLUMN(struct token_record, expires_at, TIME),
    END_OF_COLUMNS,
};

#define SELECT_TOKEN "SELECT id, name, created_at, expires_at"
#define ARG_NEW_TOKEN(token)                                                                       \
    arg_text("id", (token).id), arg_bytes("digest", BYTES_OF((token).digest))

QUERY(create_token, struct token_record, token_columns,
      SELECT_TOKEN
      " FROM create_token(principal => $principal, new_id => $id, new_digest => $digest,"
      " new_name => $name, lifetime => $ttl::bigint * interval '1 s')");

bool meta_create_token(struct db *db, struct arena *arena, int32_t principal,
                       struct new_token token, int64_t ttl, struct token_record *record,
                       struct error *err)
{
    return DB_ONE(db, create_token,
                  ARGS(arg_integer("principal", principal), ARG_NEW_TOKEN(token),
                       arg_text("name", record->name), arg_if(ttl > 0, arg_integer("ttl", ttl))),
                  arena, record, err);
}

QUERY(rotate_token, struct token_record, token_columns,
      SELECT_TOKEN " FROM rotate_token(principal => $principal, token_id => $old_id, new_id => $id,"
                   " new_digest => $digest, grace => $grace::bigint * interval '1 s')");

bool meta_rotate_token(struct db *db, struct arena *arena, int32_t principal, const char *old_id,
                       struct new_token successor, int64_t grace, struct token_record *record,
                       struct error *err)
{
    return DB_ONE(db, rotate_token,
                  ARGS(arg_integer("principal", principal), arg_text("old_id", old_id),
                       ARG_NEW_TOKEN(successor), arg_integer("grace", grace)),
                  arena, record, err);
}

STATEMENT(revoke_token, "SELECT end_token($principal, $id, NULL)");

bool meta_revoke_token(struct db *db, int32_t principal, const char *id, struct error *err)
{
    return db_run(db, &revoke_token, ARGS(arg_integer("principal", principal), arg_text("id", id)),
                  err);
}

QUERY(list_tokens, struct token_record, token_columns,
      SELECT_TOKEN " FROM tokens WHERE principal_id = $principal"
                   " AND coalesce(expires_at > now(), true) ORDER BY created_at");

bool meta_list_tokens(struct db *db, struct arena *arena, int32_t principal,
                      struct token_record **records, size_t *count, struct error *err)
{
    return DB_ALL(db, list_tokens, ARGS(arg_integer("principal", principal)), arena, records, count,
                  err);
}
