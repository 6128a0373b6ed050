/* Managing principals, which takes `admin` on the catalog. Changes join the caller's transaction.
 */
#ifndef TARN_ACCESS_PRINCIPALS_H
#define TARN_ACCESS_PRINCIPALS_H

#include "access/caller.h"

/* NULL stands for none in a new principal, and for no change in an update. */
struct principal_spec {
    json_t *roles, *attributes;
    const bool *is_disabled;
    const char *subject; /* to which an update binds an issuer's user */
};

/* Only the token's digest is stored. */
MUST_USE bool principals_create(struct caller *caller, const char *name, struct principal_spec spec,
                                const char **token, struct error *err);
MUST_USE bool principals_find(struct caller *caller, const char *name, struct principal *principal,
                              struct error *err);
MUST_USE bool principals_list(struct caller *caller, struct page *page,
                              struct principal **principals, struct error *err);
MUST_USE bool principals_update(struct caller *caller, const char *name, struct principal_spec spec,
                                struct principal *principal, struct error *err);
MUST_USE bool principals_drop(struct caller *caller, const char *name, struct error *err);

/* Refuses the name of an issuer's user, whose roles, attributes and tokens are the issuer's. */
MUST_USE bool principal_check_own(const char *name, struct error *err);
/* The principal of an issuer's user, which is made and bound to it when it is first seen. */
MUST_USE bool principals_admit(struct db *db, struct arena *scratch,
                               const struct identity *identity, struct arena *home,
                               struct principal *principal, struct error *err);
/* Makes the caller another principal. That takes `impersonate`, or for a preview `admin`. */
MUST_USE bool principals_act_as(struct caller *caller, const char *name, bool is_preview,
                                struct error *err);

/*
 * Gives a token of the first admin, in the session's transaction, if there has never been one or
 * `again` is set. That also gives it back whatever it has lost. Otherwise `token` is NULL.
 */
MUST_USE bool principals_first_token(struct db *db, struct arena *arena, bool again,
                                     const char **token, struct error *err);

#endif
