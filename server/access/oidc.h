/* Identifies callers by the tokens of an OpenID Connect issuer. Safe on any thread. */
#ifndef TARN_ACCESS_OIDC_H
#define TARN_ACCESS_OIDC_H

#include "access/issuer.h"

struct oidc;

/* This makes no request: the issuer's keys are fetched when the first token comes. */
MUST_USE bool oidc_new(struct arena *arena, const struct oidc_settings *settings,
                       struct oidc **oidc, struct error *err);
/* Checks a token's signature and claims. It may block while the issuer's keys are fetched. */
MUST_USE bool oidc_identify(struct oidc *oidc, struct arena *arena, const char *token,
                            struct identity *identity, struct error *err);

#endif
