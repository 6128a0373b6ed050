/*
 * A principal's tokens. A change joins the session's transaction. Lengths of time are in seconds.
 */
#ifndef TARN_METADATA_TOKENS_H
#define TARN_METADATA_TOKENS_H

#include "base/crypto.h"
#include "db/db.h"

struct token_record {
    const char *id, *name; /* the name may be NULL */
    int64_t created_at;
    int64_t expires_at; /* 0 for never */
};

/* Only a token's digest is stored. */
struct new_token {
    const char *id;
    struct digest digest;
};

/* A `ttl` of 0 is for ever. It takes the name from the record, and sets the rest. */
MUST_USE bool meta_create_token(struct db *db, struct arena *arena, int32_t principal,
                                struct new_token token, int64_t ttl, struct token_record *record,
                                struct error *err);
/* The successor gets the old token's name and length of life. The old one ends within `grace`. */
MUST_USE bool meta_rotate_token(struct db *db, struct arena *arena, int32_t principal,
                                const char *old_id, struct new_token successor, int64_t grace,
                                struct token_record *record, struct error *err);
MUST_USE bool meta_revoke_token(struct db *db, int32_t principal, const char *id,
                                struct error *err);
/* Those that have not expired, oldest first. */
MUST_USE bool meta_list_tokens(struct db *db, struct arena *arena, int32_t principal,
                               struct token_record **records, size_t *count, struct error *err);

#endif
