/* Managing principals, which takes `admin` on the catalog. Changes join the caller's transaction.
 */
#ifndef TARN_ACCESS_PRINCIPALS_H
#define TARN_ACCESS_PRINCIPALS_H

#include "access/caller.h"
#include "catalog/page.h"

/* NULL stands for none in a new principal, and for no change in an update. */
struct principal_spec {
    json_t *roles, *attributes;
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

/* Makes the first admin, in the session's transaction. `token` is NULL if that has been done. */
MUST_USE bool principals_create_first(struct db *db, const char **token, struct error *err);

#endif
