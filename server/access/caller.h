/* Who is asking, and the session on which everything is looked up for them. */
#ifndef TARN_ACCESS_CALLER_H
#define TARN_ACCESS_CALLER_H

#include "access/oidc.h"
#include "access/secrets.h"
#include "base/cache.h"
#include "catalog/catalog.h"
#include "metadata/principals.h"

struct recent_access {
    struct cache *principals, *tables;
};

struct caller {
    struct arena *arena;
    struct db db;
    struct catalog *catalog;
    struct secrets secrets;
    const struct principal *principal;
    const struct principal *actor; /* who is acting as that principal, or NULL */
    const char **tables;           /* the names that it has asked for, for the audit log */
    size_t table_count;
    struct opened_table { /* since it was authenticated, each as it was first found */
        int32_t id;
        int64_t stamp;
    } * opened;
    size_t opened_count;
    struct bound_rules *bound; /* the policies that policies_admit has bound for it */
    size_t bound_count;

    /*
     * Principals and tables as appends last saw them; NULL for any other request. An append may be
     * `optimistic` and take them from here, because the committer checks them again. Nothing that
     * it learns that way may reach the client: after any error it must start over without.
     */
    const struct recent_access *recent;
    bool optimistic;
};

/* Sets the caller's principal. `oidc` may be NULL. */
MUST_USE bool caller_authenticate(struct caller *caller, struct oidc *oidc, const char *token,
                                  struct error *err);
/* When the caller's token ends, if it has been replaced. Otherwise INT64_MAX. */
int64_t caller_grace_end(const struct caller *caller);
/* Refuses a replaced token. Whatever manages access calls it, or a token could outlive its grace.
 */
MUST_USE bool caller_check_not_replaced(const struct caller *caller, struct error *err);
void caller_note_table(struct caller *caller, const char *name);

#endif
