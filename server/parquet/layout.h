/*
 * Turns Parquet's flat list of schema elements into a tree of fields, by the rules of the format's
 * LogicalTypes.md. Private to this folder.
 */
#ifndef TARN_PARQUET_LAYOUT_H
#define TARN_PARQUET_LAYOUT_H

#include "parquet/element.h"

/* A field that holds values. Each row group has one chunk for each leaf, in the same order. */
struct leaf {
    struct field *field;
    const struct element *element;
    bool repeated; /* it lies within a list or a map */
    bool optional; /* it, or a group that holds it, may be NULL */
};

struct layout {
    struct field *root; /* its array of children has room for one more, a pandas range index */
    struct leaf *leaves;
    size_t leaf_count;
};

/* The layout borrows the elements. */
MUST_USE bool layout_build(struct arena *arena, const struct element *elements, size_t count,
                           struct layout *layout, struct error *err);

#endif
