/* A principal's tokens. Only their digests are stored. Changes join the session's transaction. */
#ifndef TARN_ACCESS_TOKENS_H
#define TARN_ACCESS_TOKENS_H

#include "metadata/tokens.h"

#define TOKEN_PREFIX "tarn_" /* so that a leaked one can be recognised */

enum { TOKEN_MAX_SECONDS = 10 * 366 * 86400 };

/* Takes the token's name from `record`, and fills in the rest. A `ttl` of 0 is for ever. */
MUST_USE bool tokens_create(struct db *db, struct arena *arena, int32_t principal, int64_t ttl,
                            struct token_record *record, const char **secret, struct error *err);
/* Gives a new token with the same name and length of life. The old one ends within `grace`. */
MUST_USE bool tokens_rotate(struct db *db, struct arena *arena, int32_t principal, const char *id,
                            int64_t grace, struct token_record *record, const char **secret,
                            struct error *err);
MUST_USE bool tokens_list(struct db *db, struct arena *arena, int32_t principal,
                          struct token_record **tokens, size_t *count, struct error *err);
MUST_USE bool tokens_revoke(struct db *db, struct arena *arena, int32_t principal, const char *id,
                            struct error *err);

#endif
