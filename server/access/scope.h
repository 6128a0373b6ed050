/*
 * The only way to a table, a namespace or the catalog: opening one checks the caller's grants.
 * Whatever the caller has no grant on looks absent.
 */
#ifndef TARN_ACCESS_SCOPE_H
#define TARN_ACCESS_SCOPE_H

#include "access/caller.h"
#include "access/privilege.h"
#include "catalog/names.h"
#include "metadata/namespaces.h"
#include "metadata/tables.h"

/* Each needs all the privileges in `needed`. */
MUST_USE bool access_open_catalog(struct caller *caller, unsigned needed, struct error *err);
MUST_USE bool access_open_namespace(struct caller *caller, struct name name, unsigned needed,
                                    struct namespace_info *space, struct error *err);
MUST_USE bool access_open_table(struct caller *caller, const struct table_name *name,
                                unsigned needed, const struct table **table, struct error *err);
/*
 * Opens a table for a change to its policies or masks, and holds its lock until the caller's
 * transaction ends. Such changes therefore queue, and each sees what the last one left.
 */
MUST_USE bool access_lock_table(struct caller *caller, const struct table_name *name,
                                const struct table **table, struct error *err);
/* For a table that the caller's own transaction has just made with this schema. */
MUST_USE bool access_open_new_table(struct caller *caller, const struct table_name *name,
                                    const struct schema *schema, const struct table **table,
                                    struct error *err);
/* The table that a version dropped under this name or, if that is 0, the last one. */
MUST_USE bool access_open_dropped_table(struct caller *caller, const struct table_name *name,
                                        int64_t dropped_in, unsigned needed,
                                        const struct table **table, struct error *err);

/* Each table dropped under this name that the caller has any grant on, the last first. */
MUST_USE bool access_open_namesakes(struct caller *caller, const struct table_name *name,
                                    struct table **tables, size_t *count, struct error *err);
/* Opens the namespace of a name that the table is to take, if the caller may put it there. */
MUST_USE bool access_open_destination(struct caller *caller, const struct table *table,
                                      const struct table_name *name, struct namespace_info *space,
                                      struct error *err);
MUST_USE bool access_require(struct caller *caller, const struct table *table, unsigned needed,
                             struct error *err);
/*
 * ERR_STALE if the caller's access has changed since the table was opened. Call it after reading
 * the table's state: rows that came after a new policy must not be judged by the old one.
 */
MUST_USE bool access_confirm(struct caller *caller, const struct table *table, struct error *err);
/* The same for every table that the caller has opened. Call it after a wait. */
MUST_USE bool access_confirm_opened(struct caller *caller, struct error *err);

MUST_USE bool access_list_namespaces(struct caller *caller, struct page *page,
                                     struct namespace_info **spaces, struct error *err);
/* `space` is 0 for every namespace. */
MUST_USE bool access_list_tables(struct caller *caller, int32_t space, struct page *page,
                                 struct listed_table **tables, struct error *err);

MUST_USE bool access_list_dropped_tables(struct caller *caller, int32_t space, struct page *page,
                                         struct listed_table **tables, struct error *err);

#endif
