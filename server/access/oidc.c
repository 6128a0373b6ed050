#include "access/oidc.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "access/jwt.h"
#include "base/cache.h"
#include "base/clock.h"
#include "base/fetch.h"
#include "base/log.h"

/* Anyone can send a token with an unknown key, so that asks the issuer only this often. */
#define FETCH_INTERVAL (2 * SECOND)
/* How long keys that are due for a refresh still count while the issuer is away. */
#define OUTAGE_ALLOWED HOUR

struct oidc {
    struct oidc_settings settings;
    struct cache
        *holder; /* of the one set of keys, so that it outlives its replacement's arrival */
    pthread_mutex_t fetching;
    _Atomic int64_t fetched_at, tried_at; /* monotonic; 0 for never */
};

#define KEYS bytes_of_text("keys")

bool oidc_new(struct arena *arena, const struct oidc_settings *settings, struct oidc **oidc,
              struct error *err)
{
    if (!settings->audience)
        return fail(err, ERR_INVALID_REQUEST, "--oidc-issuer needs --oidc-audience");
    if (!fetch_is_safe(settings->jwks_url ? settings->jwks_url : settings->issuer))
        return fail(err, ERR_INVALID_REQUEST, "the issuer's keys must come from an https URL");
    *oidc = ARENA_NEW(arena, struct oidc);
    (*oidc)->settings = *settings;
    (*oidc)->holder = cache_new(arena, SIZE_MAX);
    pthread_mutex_init(&(*oidc)->fetching, NULL);
    return true;
}

static bool discover(struct arena *arena, const char *issuer, const char **url, struct error *err)
{
    int size = (int)strlen(issuer) - (issuer[strlen(issuer) - 1] == '/');
    struct bytes body;
    json_t *document;

    if (!fetch(arena, arena_printf(arena, "%.*s/.well-known/openid-configuration", size, issuer),
               &body, err) ||
        !json_parse(arena, body, &document, err))
        return false;

    const char *stated = json_string_value(json_object_get(document, "issuer"));
    *url = json_string_value(json_object_get(document, "jwks_uri"));
    return (*url && stated && strcmp(stated, issuer) == 0) ||
           fail(err, ERR_UNAVAILABLE, "the configuration is another issuer's, or has no jwks_uri");
}

static void load_keys(struct oidc *oidc, struct arena *arena)
{
    const char *url = oidc->settings.jwks_url;
    struct arena *home = arena_new();
    const struct jwt_keys *keys;
    struct bytes body;
    struct error err;

    if ((url || discover(arena, oidc->settings.issuer, &url, &err)) &&
        fetch(arena, url, &body, &err) && jwt_keys_parse(home, body, &keys, &err)) {
        cache_put(oidc->holder, KEYS, keys, home, arena);
        oidc->fetched_at = clock_monotonic();
    } else {
        log_event(LOG_WARNING, "oidc_keys_unavailable", log_text("cause", err.detail));
        arena_free(home);
    }
    oidc->tried_at = clock_monotonic();
}

/* Only an issuer that answered last time is waited for, so a dead one cannot take every thread. */
static void refresh(struct oidc *oidc, struct arena *arena)
{
    bool is_failing = oidc->tried_at - oidc->fetched_at > FETCH_INTERVAL;

    if ((is_failing ? pthread_mutex_trylock : pthread_mutex_lock)(&oidc->fetching) != 0)
        return;
    if (!oidc->tried_at || clock_monotonic() - oidc->tried_at >= FETCH_INTERVAL)
        load_keys(oidc, arena);
    pthread_mutex_unlock(&oidc->fetching);
}

static bool has_keys(const struct oidc *oidc, int64_t overdue)
{
    return oidc->fetched_at &&
           clock_monotonic() - oidc->fetched_at < oidc->settings.refresh_seconds * SECOND + overdue;
}

static bool check_signature(struct oidc *oidc, struct arena *arena, const struct jwt *jwt,
                            struct error *err)
{
    if (has_keys(oidc, 0) && jwt_is_signed_by(jwt, cache_get(oidc->holder, KEYS, arena)))
        return true;
    refresh(oidc, arena);
    if (!has_keys(oidc, OUTAGE_ALLOWED))
        return fail(err, ERR_UNAVAILABLE, "the keys of the token's issuer cannot be fetched");
    return jwt_is_signed_by(jwt, cache_get(oidc->holder, KEYS, arena)) ||
           fail(err, ERR_UNAUTHENTICATED, "the token is not signed by any key of the issuer's");
}

static json_t *find_claim(struct arena *arena, json_t *claims, const char *path)
{
    json_t *whole = json_object_get(claims, path);

    for (char *rest = whole ? NULL : arena_strdup(arena, path); rest;)
        claims = json_object_get(claims, strsep(&rest, "."));
    return whole ? whole : claims;
}

static void add_role(json_t *roles, const json_t *claim)
{
    if (json_is_string(claim))
        json_array_append_new(roles, json_sprintf(OIDC_PREFIX "%s", json_string_value(claim)));
}

static void map_claims(const struct oidc_settings *settings, struct arena *arena, json_t *claims,
                       struct identity *identity)
{
    const json_t *roles = find_claim(arena, claims, settings->roles_claim);
    const json_t *issued = json_object_get(claims, "iat");
    double at = json_number_value(issued ? issued : json_object_get(claims, "exp"));

    identity->issued_at = (int64_t)MAX(0, MIN(at, (double)JSON_SAFE_MAX));
    identity->roles = json_keep(arena, json_array());
    add_role(identity->roles, roles);
    for (size_t i = 0; i < json_array_size(roles); i++)
        add_role(identity->roles, json_array_get(roles, i));

    identity->attributes = json_keep(arena, json_object());
    if (!settings->attribute_claims)
        return;
    for (char *rest = arena_strdup(arena, settings->attribute_claims); rest;) {
        const char *path = strsep(&rest, ",");
        json_t *value = find_claim(arena, claims, path);

        if (value && !json_is_object(value))
            json_object_set(identity->attributes, path, value);
    }
}

bool oidc_identify(struct oidc *oidc, struct arena *arena, const char *token,
                   struct identity *identity, struct error *err)
{
    const struct oidc_settings *settings = &oidc->settings;
    struct jwt jwt;
    json_t *claims;

    if (!jwt_parse(arena, token, &jwt, err) || !check_signature(oidc, arena, &jwt, err) ||
        !jwt_claims(arena, &jwt,
                    (struct jwt_rules){settings->issuer, settings->audience, clock_now()}, &claims,
                    err))
        return false;

    const char *name = json_string_value(find_claim(arena, claims, settings->name_claim));
    if (!name || !*name)
        return fail(err, ERR_UNAUTHENTICATED, "the token has no \"%s\"", settings->name_claim);
    identity->name = arena_printf(arena, OIDC_PREFIX "%s", name);
    map_claims(settings, arena, claims, identity);
    return true;
}
