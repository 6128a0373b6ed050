/* An OpenID Connect issuer: how it is configured, and how its users and roles are named. */
#ifndef TARN_ACCESS_ISSUER_H
#define TARN_ACCESS_ISSUER_H

#include "base/json.h"

/* It begins every name and role that an issuer gives, so that none can pass for Tarn's own. */
#define OIDC_PREFIX "oidc:"

struct oidc_settings {
    const char *issuer, *audience;
    const char *audience_claim; /* stands in for "aud" in a token without it; may be NULL */
    const char *jwks_url;       /* NULL to ask the issuer */
    /* A claim is given by its name, or by a path with dots. */
    const char *name_claim, *roles_claim;
    const char *attribute_claims; /* separated by commas; may be NULL */
    bool allows_unverified;       /* takes an address that the issuer says it has not verified */
    int64_t refresh_seconds;
};

/* What a checked token says of its user. */
struct identity {
    const char *name;
    const char *issuer, *subject; /* the subject is NULL if the token has none */
    json_t *roles, *attributes;
    int64_t issued_at; /* in seconds */
};

/* Whether a name or a role is an issuer's. */
bool oidc_has_prefix(const char *name);

#endif
