/*
 * Row policies: which rows they admit, and managing them.
 *
 * Terms. A policy has two rules, which are filters: "using" for the rows that a principal may see,
 * and "check" for those that it may add. To bind a rule is to put in the principal's name and
 * attributes, which gives a predicate. As in PostgreSQL, a row is admitted if it passes one
 * permissive policy and every restrictive one.
 *
 * Invariants:
 * - An opened table has the rules that apply to its caller. Only if `rules` is NULL is every row
 *   admitted unasked; rules that include no permissive policy admit none.
 * - A rule that cannot be bound fails the request. It is never skipped.
 * - A stored rule names columns by id, so it survives a rename, and every change of schema passes
 *   policies_check_schema. So every rule has a meaning in the table's present schema.
 */
#ifndef TARN_ACCESS_POLICIES_H
#define TARN_ACCESS_POLICIES_H

#include "access/open.h"
#include "expr/predicate.h"
#include "metadata/policies.h"

enum row_use { ROWS_TO_READ, ROWS_TO_WRITE };

/* Gives the rows that the caller may see, or add, as a predicate in the table's present schema. */
MUST_USE bool policies_admit(struct caller *caller, const struct table *table, enum row_use use,
                             struct predicate *rows, struct error *err);

/* Everything that decides how much of a table a caller may read. */
struct visibility {
    struct predicate rows;
    struct digest digest; /* of the rows and the masks; equal for callers who see the same */
    bool is_total;        /* the caller sees every row, and no column is masked */
};

MUST_USE bool policies_visibility(struct caller *caller, const struct table *table,
                                  struct visibility *visibility, struct error *err);
/* Refuses a new schema for the table in which any policy, whoever it is for, has no meaning. */
MUST_USE bool policies_check_schema(struct caller *caller, const struct table *table,
                                    const struct schema *schema, struct error *err);

/*
 * These take a table that was opened for PRIVILEGE_ADMIN. To put or drop a policy, open it with
 * access_lock_table.
 */
MUST_USE bool policies_put(struct caller *caller, const struct table *table,
                           const struct policy *policy, struct error *err);
MUST_USE bool policies_find(struct caller *caller, const struct table *table, const char *name,
                            struct policy *policy, struct error *err);
MUST_USE bool policies_list(struct caller *caller, const struct table *table, struct page *page,
                            struct policy **policies, struct error *err);
MUST_USE bool policies_drop(struct caller *caller, const struct table *table, const char *name,
                            struct error *err);

#endif
