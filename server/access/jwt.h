/* Checks JSON Web Tokens with cjose. Pure. Every refusal is ERR_UNAUTHENTICATED. */
#ifndef TARN_ACCESS_JWT_H
#define TARN_ACCESS_JWT_H

#include <cjose/jws.h>

#include "base/json.h"

struct jwt {
    cjose_jws_t *jws;
    const char *algorithm; /* RS256 or ES256 */
    const char *key_id;    /* or NULL */
};

/* An issuer's keys for signatures. Immutable, and safe on any thread. */
struct jwt_keys;

/* Reads a JWKS document. Keys that are of no use here are left out. */
MUST_USE bool jwt_keys_parse(struct arena *arena, struct bytes text, const struct jwt_keys **keys,
                             struct error *err);

/* Checks only the form of the token and its header. */
MUST_USE bool jwt_parse(struct arena *arena, const char *text, struct jwt *jwt, struct error *err);
bool jwt_is_signed_by(const struct jwt *jwt, const struct jwt_keys *keys);

struct jwt_rules {
    const char *issuer, *audience;
    int64_t now;
    const char *audience_claim; /* stands in for "aud" in a token without it; may be NULL */
};

/* Gives the claims if their issuer, audience and times pass. Check the signature first. */
MUST_USE bool jwt_claims(struct arena *arena, const struct jwt *jwt, struct jwt_rules rules,
                         json_t **claims, struct error *err);

#endif
