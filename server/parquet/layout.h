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
    /* The highest levels. The first counts the lists and maps that it lies within. */
    uint32_t max_repetition, max_definition;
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
