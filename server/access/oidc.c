#include "access/oidc.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "access/claims.h"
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
    /* It has one entry. A cache keeps replaced keys alive for the requests that still use them. */
    struct cache *key_cache;
    pthread_mutex_t fetching;
    _Atomic int64_t fetched_at, tried_at; /* monotonic; 0 for never */
};

#define CACHE_KEY bytes_of_text("keys")

bool oidc_new(struct arena *arena, const struct oidc_settings *settings, struct oidc **oidc,
              struct error *err)
{
    if (!settings->audience)
        return fail(err, ERR_INVALID_REQUEST, "--oidc-issuer needs --oidc-audience");
    if (!fetch_is_safe(settings->jwks_url ? settings->jwks_url : settings->issuer))
        return fail(err, ERR_INVALID_REQUEST, "the issuer's keys must come from an https URL");
    *oidc = ARENA_NEW(arena, struct oidc);
    (*oidc)->settings = *settings;
    (*oidc)->key_cache = cache_new(arena, SIZE_MAX);
    pthread_mutex_init(&(*oidc)->fetching, NULL);
    return true;
}

static bool discover(struct arena *arena, const char *issuer, const char **url, struct error *err)
{
    int size = (int)strlen(issuer) - (issuer[strlen(issuer) - 1] == '/');
    const char *configuration_url =
        arena_printf(arena, "%.*s/.well-known/openid-configuration", size, issuer);
    struct bytes body;
    json_t *document;

    if (!fetch(arena, configuration_url, &body, err))
        return false;
    if (!json_parse(arena, body, &document, err))
        return false;

    const char *stated = json_string_value(json_object_get(document, "issuer"));
    *url = json_string_value(json_object_get(document, "jwks_uri"));
    if (!*url || !stated || strcmp(stated, issuer) != 0)
        return fail(err, ERR_UNAVAILABLE,
                    "the configuration is another issuer's, or has no jwks_uri");
    return true;
}

static bool fetch_keys(const struct oidc_settings *settings, struct arena *scratch,
                       struct arena *home, const struct jwt_keys **keys, struct error *err)
{
    const char *url = settings->jwks_url;
    struct bytes body;

    if (!url && !discover(scratch, settings->issuer, &url, err))
        return false;
    if (!fetch(scratch, url, &body, err))
        return false;
    return jwt_keys_parse(home, body, keys, err);
}

static void load_keys(struct oidc *oidc, struct arena *arena)
{
    struct arena *home = arena_new();
    const struct jwt_keys *keys;
    struct error err;

    if (fetch_keys(&oidc->settings, arena, home, &keys, &err)) {
        cache_put(oidc->key_cache, CACHE_KEY, keys, home, arena);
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

    if (!is_failing)
        pthread_mutex_lock(&oidc->fetching);
    else if (pthread_mutex_trylock(&oidc->fetching) != 0)
        return;
    if (!oidc->tried_at || clock_monotonic() - oidc->tried_at >= FETCH_INTERVAL)
        load_keys(oidc, arena);
    pthread_mutex_unlock(&oidc->fetching);
}

/* Whether there are keys whose refresh is overdue by less than `overdue`. */
static bool has_keys(const struct oidc *oidc, int64_t overdue)
{
    return oidc->fetched_at &&
           clock_monotonic() - oidc->fetched_at < oidc->settings.refresh_seconds * SECOND + overdue;
}

static bool check_signature(struct oidc *oidc, struct arena *arena, const struct jwt *jwt,
                            struct error *err)
{
    if (has_keys(oidc, 0) && jwt_is_signed_by(jwt, cache_get(oidc->key_cache, CACHE_KEY, arena)))
        return true;
    refresh(oidc, arena);
    if (!has_keys(oidc, OUTAGE_ALLOWED))
        return fail(err, ERR_UNAVAILABLE, "the keys of the token's issuer cannot be fetched");
    if (!jwt_is_signed_by(jwt, cache_get(oidc->key_cache, CACHE_KEY, arena)))
        return fail(err, ERR_UNAUTHENTICATED, "the token is not signed by any key of the issuer's");
    return true;
}

bool oidc_identify(struct oidc *oidc, struct arena *arena, const char *token,
                   struct identity *identity, struct error *err)
{
    const struct oidc_settings *settings = &oidc->settings;
    struct jwt jwt;
    json_t *claims;

    if (!jwt_parse(arena, token, &jwt, err) || !check_signature(oidc, arena, &jwt, err))
        return false;

    struct jwt_rules rules = {.issuer = settings->issuer,
                              .audience = settings->audience,
                              .now = clock_now(),
                              .audience_claim = settings->audience_claim};
    return jwt_claims(arena, &jwt, rules, &claims, err) &&
           claims_identify(settings, arena, claims, identity, err);
}
