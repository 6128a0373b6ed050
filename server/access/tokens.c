#include "access/tokens.h"

#include "base/text.h"

static struct new_token generate_token(struct arena *arena, const char **secret)
{
    struct buf token = {.arena = arena}, id = {.arena = arena};
    uint8_t random[32], random_id[8];

    random_fill(random, sizeof(random));
    random_fill(random_id, sizeof(random_id));
    buf_text(&token, TOKEN_PREFIX);
    buf_base64url(&token, BYTES_OF(random));
    buf_hex(&id, BYTES_OF(random_id));
    *secret = buf_string(&token);
    return (struct new_token){buf_string(&id), digest_of(buf_bytes(&token))};
}

static bool check_name(struct arena *arena, const char *text, struct error *err)
{
    struct name name;

    return !text || name_parse(arena, "a token", bytes_of_text(text), &name, err);
}

bool tokens_create(struct db *db, struct arena *arena, int32_t principal, int64_t ttl,
                   struct token_record *record, const char **secret, struct error *err)
{
    struct new_token token = generate_token(arena, secret);

    return check_name(arena, record->name, err) &&
           meta_create_token(db, arena, principal, token, ttl, record, err);
}

bool tokens_rotate(struct db *db, struct arena *arena, int32_t principal, const char *id,
                   int64_t grace, struct token_record *record, const char **secret,
                   struct error *err)
{
    struct new_token token = generate_token(arena, secret);

    return check_name(arena, id, err) &&
           meta_rotate_token(db, arena, principal, id, token, grace, record, err);
}

bool tokens_list(struct db *db, struct arena *arena, int32_t principal,
                 struct token_record **tokens, size_t *count, struct error *err)
{
    return meta_list_tokens(db, arena, principal, tokens, count, err);
}

bool tokens_revoke(struct db *db, struct arena *arena, int32_t principal, const char *id,
                   struct error *err)
{
    return check_name(arena, id, err) && meta_revoke_token(db, principal, id, err);
}
