/*
 * Who is asking, and the session on which everything is looked up for them. A caller belongs to
 * one request, and so to one thread at a time.
 *
 * The optimistic cache. So that the usual append or plan makes no query to learn its access, a
 * daemon remembers principals and opened tables as those last saw them. An optimistic caller takes
 * them from there, although they may be out of date. These invariants make that safe:
 * - Only an append or a plan is optimistic, and each has its stamp (access/open.h) compared with
 *   the database's. The committer does so under the table's lock. A plan does so as it finds its
 *   version, and is then optimistic no more.
 * - Nothing that an optimistic caller learns reaches the client. After any error the request
 *   starts over with `optimistic` off, which reads the database and corrects the cache.
 * - An entry counts only on the server that it was read from. A failover may lose a change of
 *   access, and the next change then gets the same revision, and so the same stamp.
 * - A refusal is never cached, and a cached token is not taken once it has expired.
 */
#ifndef TARN_ACCESS_CALLER_H
#define TARN_ACCESS_CALLER_H

#include "access/oidc.h"
#include "access/secrets.h"
#include "base/cache.h"
#include "catalog/catalog.h"
#include "metadata/principals.h"

/* The optimistic cache, which all requests share. */
struct recent_access {
    struct cache *principals; /* by the digest of a token */
    struct cache *tables;     /* by principal and name */
};

/* A table with the stamp that it had when the caller first opened it. */
struct opened_table {
    int32_t id;
    int64_t stamp;
};

struct caller {
    struct arena *arena;
    struct db db;
    struct catalog *catalog;
    struct entitlement_reader *entitlements;
    struct secrets secrets;
    const struct principal *principal;
    const struct principal *actor; /* who is acting as that principal, or NULL */
    struct name branch;            /* that its tables are opened on; zeroed for main */
    const char **tables;           /* the names that it has asked for, for the audit log */
    size_t table_count;
    struct opened_table *opened; /* since it was last authenticated */
    size_t opened_count;
    struct bound_rules *bound; /* the policies that policies_admit has bound for it */
    size_t bound_count;

    bool is_admin_throughout; /* checked once, for a change of many steps that may end its rights */

    const struct recent_access *recent; /* NULL unless the request may be optimistic */
    bool optimistic;                    /* it may take from `recent`, and not only correct it */
    int64_t server;                     /* db_pool_server, as it began to use `recent` */
};

/* Lets the caller take from the cache. */
void caller_begin_optimism(struct caller *caller, const struct recent_access *recent);
/* For a caller whose one table has been confirmed. ERR_STALE if that was on another server. */
MUST_USE bool caller_end_optimism(struct caller *caller, struct error *err);

/* Sets the caller's principal, which is NULL after a failure. `oidc` may be NULL. */
MUST_USE bool caller_authenticate(struct caller *caller, struct oidc *oidc, const char *token,
                                  struct error *err);
/* If the caller's token has been replaced, gives the time at which it ends; else INT64_MAX. */
int64_t caller_grace_end(const struct caller *caller);
/*
 * Refuses a token that has been replaced. Whatever manages access calls this, or the token's holder
 * could give itself access that outlasts the grace period.
 */
MUST_USE bool caller_check_not_replaced(const struct caller *caller, struct error *err);
/* Refuses a caller on a branch. The error names the deed, such as "rename a table". */
MUST_USE bool caller_check_on_main(const struct caller *caller, const char *deed,
                                   struct error *err);
/* Notes a name for the audit log. The name must last as long as the request. */
void caller_note_table(struct caller *caller, const char *name);

#endif
