#include "access/tokens.h"

#include "base/text.h"

#define TOKEN_COLUMNS "id, name, created_at, expires_at"

static void read_record(struct row *row, struct token_record *record)
{
    record->id = row_text(row);
    record->name = row_text(row);
    record->created_at = row_time(row);
    record->expires_at = row_is_null(row) ? 0 : row_time(row);
}

struct minted {
    const char *id;
    struct digest digest;
};

static struct minted mint(struct arena *arena, const char **secret)
{
    struct buf token = {.arena = arena}, id = {.arena = arena};
    uint8_t random[32], random_id[8];

    random_fill(random, sizeof(random));
    random_fill(random_id, sizeof(random_id));
    buf_text(&token, TOKEN_PREFIX);
    buf_base64url(&token, BYTES_OF(random));
    buf_hex(&id, BYTES_OF(random_id));
    *secret = buf_string(&token);
    return (struct minted){buf_string(&id), digest_of(buf_bytes(&token))};
}

static bool check_name(struct arena *arena, const char *text, struct error *err)
{
    struct name name;

    return !text || name_parse(arena, "a token", bytes_of_text(text), &name, err);
}

bool tokens_create(struct db *db, int32_t principal, int64_t ttl, struct token_record *record,
                   const char **secret, struct error *err)
{
    struct minted minted = mint(db->arena, secret);
    struct row row;

    if (!check_name(db->arena, record->name, err) ||
        !db_query_row(
            db, "SELECT " TOKEN_COLUMNS " FROM create_token($1, $2, $3, $4, $5 * interval '1 s')",
            PARAMS(param_integer(principal), param_text(minted.id),
                   param_bytea(BYTES_OF(minted.digest)), param_text(record->name),
                   param_if(ttl > 0, param_bigint(ttl))),
            &row, err))
        return false;
    read_record(&row, record);
    return true;
}

bool tokens_rotate(struct db *db, int32_t principal, const char *id, int64_t grace,
                   struct token_record *record, const char **secret, struct error *err)
{
    struct minted minted = mint(db->arena, secret);
    struct row row;

    if (!check_name(db->arena, id, err) ||
        !db_query_row(
            db, "SELECT " TOKEN_COLUMNS " FROM rotate_token($1, $2, $3, $4, $5 * interval '1 s')",
            PARAMS(param_integer(principal), param_text(id), param_text(minted.id),
                   param_bytea(BYTES_OF(minted.digest)), param_bigint(grace)),
            &row, err))
        return false;
    read_record(&row, record);
    return true;
}

bool tokens_revoke(struct db *db, int32_t principal, const char *id, struct error *err)
{
    return check_name(db->arena, id, err) &&
           db_query(db, "SELECT end_token($1, $2, NULL)",
                    PARAMS(param_integer(principal), param_text(id)), NULL, err);
}

bool tokens_list(struct db *db, int32_t principal, struct token_record **records, size_t *count,
                 struct error *err)
{
    struct row rows;

    if (!db_query(db,
                  "SELECT " TOKEN_COLUMNS " FROM tokens WHERE principal_id = $1"
                  " AND coalesce(expires_at > now(), true) ORDER BY created_at",
                  PARAMS(param_integer(principal)), &rows, err))
        return false;
    *count = row_count(&rows);
    *records = ARENA_ARRAY(db->arena, struct token_record, *count);
    for (struct token_record *record = *records; row_next(&rows); record++)
        read_record(&rows, record);
    return true;
}
