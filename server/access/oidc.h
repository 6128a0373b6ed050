/* Takes an OpenID Connect issuer's word for who a caller is. Safe on any thread. */
#ifndef TARN_ACCESS_OIDC_H
#define TARN_ACCESS_OIDC_H

#include "base/json.h"

/* Before every name and role that an issuer gives, so that none can pass for one of our own. */
#define OIDC_PREFIX "oidc:"

struct oidc_settings {
    const char *issuer, *audience;
    const char *audience_claim; /* stands in for "aud" in a token without it; may be NULL */
    const char *jwks_url;       /* NULL to ask the issuer */
    /* Claims: a name, or else a path with dots. The last is a list of them with commas. */
    const char *name_claim, *roles_claim, *attribute_claims;
    bool allows_unverified; /* takes an address that the issuer says it has not verified */
    int64_t refresh_seconds;
};

struct identity {
    const char *name;
    const char *issuer, *subject; /* the subject is NULL if the token has none */
    json_t *roles, *attributes;
    int64_t issued_at; /* in seconds */
};

/* Whether a name or a role is an issuer's. */
bool oidc_has_prefix(const char *name);

struct oidc;

/* The issuer is first asked when a token comes. */
MUST_USE bool oidc_new(struct arena *arena, const struct oidc_settings *settings,
                       struct oidc **oidc, struct error *err);
MUST_USE bool oidc_identify(struct oidc *oidc, struct arena *arena, const char *token,
                            struct identity *identity, struct error *err);

#endif
