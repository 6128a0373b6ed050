/* What a reader gets in place of a column's values. Pure. */
#ifndef TARN_EXPR_MASK_H
#define TARN_EXPR_MASK_H

#include "expr/predicate.h"

enum mask_kind { MASK_NULL, MASK_HASH, MASK_LAST4, MASK_CONSTANT, MASK_HIDDEN, MASK_KIND_COUNT };

struct mask {
    int column;
    enum mask_kind kind;
    const json_t *value;      /* of MASK_CONSTANT, as it was given */
    struct constant constant; /* the same in the column's type, once the mask is on one */
    const struct digest *key; /* of MASK_HASH */
};

MUST_USE bool mask_kind_parse(const char *name, enum mask_kind *kind, struct error *err);
const char *mask_kind_name(enum mask_kind kind);
/* Whether the mask can go on this column. Sets its constant. */
MUST_USE bool mask_fit(struct arena *arena, struct mask *mask, const struct column *column,
                       struct error *err);

/*
 * A copy of a schema with the masks on its columns, and without the hidden ones. A struct with
 * nothing left goes too, and so does a list or map of it.
 */
const struct column *schema_masked(struct arena *arena, const struct column *root,
                                   const struct mask *masks, size_t count);
/* Whether a mask is on the column, or on anything that holds it. */
bool column_is_masked(const struct column *column);

/* A masked column that a predicate tests, or NULL. */
const struct column *predicate_masked_column(const struct predicate *predicate);
/* The same with every test of a masked column taken as true, so that it holds of no fewer rows. */
struct predicate predicate_without_masked(struct arena *arena, const struct predicate *predicate);

#endif
