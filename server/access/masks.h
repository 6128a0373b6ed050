/* Column masks: what they leave of a schema, and managing them. */
#ifndef TARN_ACCESS_MASKS_H
#define TARN_ACCESS_MASKS_H

#include "access/scope.h"
#include "expr/mask.h"

/* Any version of the table's schema, as today's masks show it to the caller. */
MUST_USE bool masks_apply(const struct caller *caller, const struct table *table,
                          const struct schema *schema, const struct schema **shown,
                          struct error *err);
/* Like predicate_narrow in the present schema, but for raw values, so masked columns are refused.
 */
MUST_USE bool masks_narrow(const struct caller *caller, const struct table *table, json_t *filter,
                           bool either_float, struct predicate *rows, struct error *err);
/* Takes a column of what masks_apply gave. */
MUST_USE bool masks_check_unmasked(struct arena *arena, const struct column *column,
                                   struct error *err);

struct mask_record {
    const char *column, *kind;
    json_t *roles; /* NULL for everyone */
    json_t *value; /* or NULL */
};

/* These take a table opened for PRIVILEGE_ADMIN, and a change one from access_lock_table. */

/* Unless it `replaces`, it refuses to show more to a role that the new mask does not name. */
MUST_USE bool masks_put(struct caller *caller, const struct table *table,
                        struct mask_record *record, bool replaces, struct error *err);
/* Those on the table's present columns, in their order. */
MUST_USE bool masks_list(struct caller *caller, const struct table *table,
                         struct mask_record **records, size_t *count, struct error *err);
MUST_USE bool masks_drop(struct caller *caller, const struct table *table, const char *column,
                         struct error *err);

#endif
