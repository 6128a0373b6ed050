#include "access/jwt.h"

#include <cjose/cjose.h>
#include <openssl/err.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"

enum { MAX_TOKEN_BYTES = 65536, MIN_RSA_BITS = 2048, LEEWAY_SECONDS = 30 };

struct jwt_key {
    const cjose_jwk_t *key;
    const char *algorithm;
    const char *id; /* or NULL */
};

struct jwt_keys {
    struct jwt_key *keys;
    size_t count;
};

static bool is_text(const json_t *string, const char *text)
{
    return json_is_string(string) && strcmp(json_string_value(string), text) == 0;
}

static void release_key(void *key)
{
    cjose_jwk_release(key);
}

static void release_jws(void *jws)
{
    cjose_jws_release(jws);
}

/* The key decides the algorithm, so a token cannot have a public key taken for a secret. */
static const char *algorithm_for(const json_t *key)
{
    const json_t *type = json_object_get(key, "kty");
    const json_t *use = json_object_get(key, "use");
    const json_t *stated = json_object_get(key, "alg");
    const char *algorithm;

    if (is_text(type, "RSA"))
        algorithm = "RS256";
    else if (is_text(type, "EC") && is_text(json_object_get(key, "crv"), "P-256"))
        algorithm = "ES256";
    else
        return NULL;
    if (use && !is_text(use, "sig"))
        return NULL;
    if (stated && !is_text(stated, algorithm))
        return NULL;
    return algorithm;
}

/* cjose aborts on some malformed base64, so it gets none that has not been checked. */
static bool is_base64url(struct arena *arena, const char *text)
{
    struct bytes decoded;

    return text && base64url_decode(arena, text, &decoded);
}

static cjose_jwk_t *import_key(struct arena *arena, const json_t *key, bool is_rsa)
{
    const char *const numbers[] = {is_rsa ? "n" : "x", is_rsa ? "e" : "y"};
    json_t *bare =
        json_keep(arena, json_pack("{s:s, s:s}", "kty", is_rsa ? "RSA" : "EC", "crv", "P-256"));

    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        json_t *number = json_object_get(key, numbers[i]);

        if (!is_base64url(arena, json_string_value(number)))
            return NULL;
        json_object_set(bare, numbers[i], number);
    }
    return cjose_jwk_import_json(bare, NULL);
}

bool jwt_keys_parse(struct arena *arena, struct bytes text, const struct jwt_keys **keys,
                    struct error *err)
{
    struct jwt_keys *set = ARENA_NEW(arena, struct jwt_keys);
    json_t *document, *item;
    size_t i;

    *keys = set;
    if (!json_parse(arena, text, &document, err))
        return false;
    if (!json_is_array(json_object_get(document, "keys")))
        return fail(err, ERR_INVALID_JSON, "the document has no \"keys\"");
    json_array_foreach (json_object_get(document, "keys"), i, item) {
        const char *algorithm = algorithm_for(item);

        if (!algorithm)
            continue;

        bool is_rsa = strcmp(algorithm, "RS256") == 0;
        cjose_jwk_t *key = import_key(arena, item, is_rsa);
        if (!key)
            continue;
        arena_defer(arena, release_key, key);
        if (!is_rsa || cjose_jwk_get_keysize(key, NULL) >= MIN_RSA_BITS)
            *ARENA_PUSH(arena, set->keys, set->count) =
                (struct jwt_key){key, algorithm, json_string_value(json_object_get(item, "kid"))};
    }
    return true;
}

static bool has_three_parts(struct arena *arena, const char *text)
{
    char *rest = strlen(text) <= MAX_TOKEN_BYTES ? arena_strdup(arena, text) : NULL;

    for (int part = 0; part < 3; part++)
        if (!is_base64url(arena, strsep(&rest, ".")))
            return false;
    return rest == NULL;
}

bool jwt_parse(struct arena *arena, const char *text, struct jwt *jwt, struct error *err)
{
    jwt->jws = has_three_parts(arena, text) ? cjose_jws_import(text, strlen(text), NULL) : NULL;
    if (!jwt->jws)
        return fail(err, ERR_UNAUTHENTICATED, "the token is not valid");
    arena_defer(arena, release_jws, jwt->jws);

    const json_t *header = cjose_jws_get_protected(jwt->jws);
    const json_t *alg = json_object_get(header, "alg");
    jwt->algorithm = json_string_value(alg);
    jwt->key_id = json_string_value(json_object_get(header, "kid"));
    if (json_object_get(header, "crit"))
        return fail(err, ERR_UNAUTHENTICATED, "the token has a \"crit\" header");
    if (!is_text(alg, "RS256") && !is_text(alg, "ES256"))
        return fail(err, ERR_UNAUTHENTICATED, "the token must be signed with RS256 or ES256");
    return true;
}

/* The ids are compared only if both the token and the key have one. */
static bool may_have_signed(const struct jwt_key *key, const struct jwt *jwt)
{
    if (strcmp(key->algorithm, jwt->algorithm) != 0)
        return false;
    return !jwt->key_id || !key->id || strcmp(key->id, jwt->key_id) == 0;
}

bool jwt_is_signed_by(const struct jwt *jwt, const struct jwt_keys *keys)
{
    bool is_signed = false;

    for (size_t i = 0; i < keys->count && !is_signed; i++)
        if (may_have_signed(&keys->keys[i], jwt))
            is_signed = cjose_jws_verify(jwt->jws, keys->keys[i].key, NULL);
    ERR_clear_error();
    return is_signed;
}

static bool has_audience(const json_t *audience, const char *wanted)
{
    for (size_t i = 0; i < json_array_size(audience); i++)
        if (is_text(json_array_get(audience, i), wanted))
            return true;
    return is_text(audience, wanted);
}

/* A token that names its audience is for that one, whatever else it says. */
static const json_t *audience_of(const json_t *claims, const char *stand_in)
{
    const json_t *audience = json_object_get(claims, "aud");

    return audience || !stand_in ? audience : json_object_get(claims, stand_in);
}

bool jwt_claims(struct arena *arena, const struct jwt *jwt, struct jwt_rules rules, json_t **claims,
                struct error *err)
{
    double now = (double)rules.now / SECOND;
    uint8_t *text;
    size_t size;

    if (!cjose_jws_get_plaintext(jwt->jws, &text, &size, NULL) ||
        !json_parse_first(arena, (struct bytes){text, size}, 1, claims, &size, err))
        return fail(err, ERR_UNAUTHENTICATED, "the token's claims are not JSON");
    if (!is_text(json_object_get(*claims, "iss"), rules.issuer))
        return fail(err, ERR_UNAUTHENTICATED, "the token is from another issuer");

    const json_t *audience = audience_of(*claims, rules.audience_claim);
    if (!has_audience(audience, rules.audience))
        return fail(err, ERR_UNAUTHENTICATED, "the token is for another audience%s",
                    audience ? "" : ", or names none; see --oidc-audience-claim");
    if (json_number_value(json_object_get(*claims, "exp")) + LEEWAY_SECONDS < now)
        return fail(err, ERR_UNAUTHENTICATED, "the token has expired, or has no \"exp\"");
    if (json_number_value(json_object_get(*claims, "nbf")) - LEEWAY_SECONDS > now)
        return fail(err, ERR_UNAUTHENTICATED, "the token is not valid yet");
    return true;
}
