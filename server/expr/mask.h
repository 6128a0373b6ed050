/* Column masks, which say what a reader gets in place of a column's values. Pure. */
#ifndef TARN_EXPR_MASK_H
#define TARN_EXPR_MASK_H

#include "expr/predicate.h"

enum mask_kind { MASK_NULL, MASK_HASH, MASK_LAST4, MASK_CONSTANT, MASK_HIDDEN, MASK_KIND_COUNT };

struct mask {
    int column; /* its id */
    enum mask_kind kind;
    const json_t *value;      /* of MASK_CONSTANT, as it was given */
    struct constant constant; /* the same in the column's type; mask_fit sets it */
    const struct digest *key; /* of MASK_HASH */
};

MUST_USE bool mask_kind_parse(const char *name, enum mask_kind *kind, struct error *err);
const char *mask_kind_name(enum mask_kind kind);
/* Checks that the mask can go on this column, and sets its constant. */
MUST_USE bool mask_fit(struct arena *arena, struct mask *mask, const struct column *column,
                       struct error *err);

/*
 * Gives a copy of a schema with the masks on its columns, and without the hidden columns. A struct
 * with no field left is dropped too, and so is a list or map of such structs.
 */
const struct column *schema_masked(struct arena *arena, const struct column *root,
                                   const struct mask *masks, size_t count);
/* Whether a mask is on the column, or on anything that holds it. */
bool column_is_masked(const struct column *column);

/* Whether a mask is on the column, or on anything that it holds. */
bool column_holds_mask(const struct column *column);
/* Gives a masked column that the predicate tests, or NULL. */
const struct column *predicate_masked_column(const struct predicate *predicate);
/* Takes every test of a masked column as true, so the result holds for no fewer rows. */
struct predicate predicate_without_masked(struct arena *arena, const struct predicate *predicate);

#endif
