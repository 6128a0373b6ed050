/*
 * The only way to a table, a view, a namespace or the catalog. To open one is to find it and to
 * check the caller's grants on it. Each function needs all the privileges in `needed`.
 *
 * Terms. An opened table is the table as one principal finds it: with that principal's privileges,
 * and with the policies and masks that apply to it. It is restricted if any of those apply. Its
 * stamp is a number that changes whenever the principal, its privileges, the relation or its
 * namespace's rules change.
 *
 * Invariants:
 * - A table, a view or a namespace on which the caller has no grant looks absent.
 * - An opened table has its schema, and lasts as long as the caller's arena. It may be shared with
 *   other requests, so nobody changes it.
 * - Only the privilege bypass_policies takes away its policies and masks.
 * - Opening takes no lock, so access can change at any time after it. Whoever acts on an opened
 *   table compares its stamp again: a commit under the table's lock, a read by access/confirm.h.
 * - A caller on a branch opens the tables of the branch's namespace there. It gets any other from
 *   main, and cannot write to it.
 * - Only an optimistic caller (access/caller.h) is given a table from the cache.
 */
#ifndef TARN_ACCESS_OPEN_H
#define TARN_ACCESS_OPEN_H

#include "access/caller.h"
#include "access/privilege.h"
#include "catalog/names.h"
#include "metadata/namespaces.h"
#include "metadata/tables.h"
#include "metadata/views.h"

MUST_USE bool access_open_catalog(struct caller *caller, unsigned needed, struct error *err);
MUST_USE bool access_open_namespace(struct caller *caller, struct name name, unsigned needed,
                                    struct namespace_info *namespace, struct error *err);
/*
 * Opens a namespace for a change to its policies or masks, and holds off every other such change
 * until the caller's transaction ends.
 */
MUST_USE bool access_lock_namespace(struct caller *caller, struct name name,
                                    struct namespace_info *namespace, struct error *err);
/*
 * Call this before anything that could take a table from under its namespace's policies or masks.
 * If the namespace has any, it takes `admin` there. The error names the deed, such as "grant this".
 */
MUST_USE bool access_check_may_lift(struct caller *caller, int32_t namespace_id, const char *deed,
                                    struct error *err);
/*
 * Opens the namespace of a name that the table is to take, if the caller may put it there. Only
 * with `may_lift` can the table leave policies or masks behind.
 */
MUST_USE bool access_open_destination(struct caller *caller, const struct table *table,
                                      const struct table_name *name, bool may_lift,
                                      struct namespace_info *namespace, struct error *err);

MUST_USE bool access_open_table(struct caller *caller, const struct table_name *name,
                                unsigned needed, const struct table **table, struct error *err);
/* Opens a table, and holds off every commit and change to it until the caller's transaction ends.
 */
MUST_USE bool access_hold_table(struct caller *caller, const struct table_name *name,
                                unsigned needed, const struct table **table, struct error *err);
/*
 * Opens a table for a change to its policies or masks, and holds its lock until the caller's
 * transaction ends. Such changes therefore queue, and each sees what the last one left.
 */
MUST_USE bool access_lock_table(struct caller *caller, const struct table_name *name,
                                const struct table **table, struct error *err);
/* Opens a table as one lineage has it, on any branch, dropped or not. It has the relation's name.
 */
MUST_USE bool access_open_lineage(struct caller *caller, int32_t lineage, unsigned needed,
                                  const struct table **table, struct error *err);
/*
 * Gives a stand-in for a table that an append is to make, which takes `create` and `append` on the
 * namespace. It has only the id TABLE_TO_COME and a store, and is the caller's to fill in.
 */
MUST_USE bool access_open_table_to_come(struct caller *caller, const struct table_name *name,
                                        struct table **stand_in, struct error *err);
/* Opens a table that the caller's own transaction has just made with this schema. */
MUST_USE bool access_open_new_table(struct caller *caller, const struct table_name *name,
                                    const struct schema *schema, const struct table **table,
                                    struct error *err);
/* Opens the table that the version `dropped_in` dropped under this name, or for 0 the last one. */
MUST_USE bool access_open_dropped_table(struct caller *caller, const struct table_name *name,
                                        int64_t dropped_in, unsigned needed,
                                        const struct table **table, struct error *err);
/* Opens each table dropped under this name on which the caller has any grant, the last first. */
MUST_USE bool access_open_namesakes(struct caller *caller, const struct table_name *name,
                                    struct table **tables, size_t *count, struct error *err);

MUST_USE bool access_open_view(struct caller *caller, const struct table_name *name,
                               unsigned needed, const struct view **view, struct error *err);
/* Opens a view, and holds off every other change to it until the caller's transaction ends. */
MUST_USE bool access_lock_view(struct caller *caller, const struct table_name *name,
                               unsigned needed, const struct view **view, struct error *err);
/* Checks more privileges on a view that is open already. */
MUST_USE bool access_require_on_view(struct caller *caller, const struct view *view,
                                     unsigned needed, struct error *err);
/* False also for a view on which the caller has no grant. */
MUST_USE bool access_is_view(struct caller *caller, const struct table_name *name, bool *is_view,
                             struct error *err);

/* Checks more privileges on a table that is open already. */
MUST_USE bool access_require(struct caller *caller, const struct table *table, unsigned needed,
                             struct error *err);
#endif
