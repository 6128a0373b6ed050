/* Row policies: what they admit, and managing them. */
#ifndef TARN_ACCESS_POLICIES_H
#define TARN_ACCESS_POLICIES_H

#include "access/scope.h"
#include "expr/predicate.h"
#include "metadata/policies.h"

enum row_use { ROWS_TO_READ, ROWS_TO_WRITE };

/*
 * The rows that the caller may see, or add. As in PostgreSQL, a row needs one permissive policy
 * and every restrictive one. The predicate is in the table's present schema, which has every
 * column that a policy names.
 */
MUST_USE bool policies_admit(struct caller *caller, const struct table *table, enum row_use use,
                             struct predicate *rows, struct error *err);

/* All that decides what of a table's bytes a caller may have. */
struct visibility {
    struct predicate rows;
    struct digest digest; /* of those, and of the masks */
    bool is_total;
};

MUST_USE bool policies_visibility(struct caller *caller, const struct table *table,
                                  struct visibility *visibility, struct error *err);
/* Refuses a new schema for the table in which any policy, whoever it is for, has no meaning. */
MUST_USE bool policies_check_schema(struct caller *caller, const struct table *table,
                                    const struct schema *schema, struct error *err);
/* The columns that a table's policies test. Those that tell principals apart come first. */
MUST_USE bool policies_columns(struct db *db, struct arena *arena, int32_t relation,
                               const struct column *schema, const struct column ***columns,
                               size_t *count, struct error *err);

/* These take a table opened for PRIVILEGE_ADMIN, and a change one from access_lock_table. */
MUST_USE bool policies_put(struct caller *caller, const struct table *table,
                           const struct policy *policy, struct error *err);
MUST_USE bool policies_find(struct caller *caller, const struct table *table, const char *name,
                            struct policy *policy, struct error *err);
MUST_USE bool policies_list(struct caller *caller, const struct table *table, struct page *page,
                            struct policy **policies, struct error *err);
MUST_USE bool policies_drop(struct caller *caller, const struct table *table, const char *name,
                            struct error *err);

#endif
