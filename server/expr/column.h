/* A schema is a tree of columns, whose root is a struct without a name. */
#ifndef TARN_EXPR_COLUMN_H
#define TARN_EXPR_COLUMN_H

#include "base/text.h"
#include "expr/type.h"

enum { SCHEMA_MAX_COLUMNS = 4096, SCHEMA_MAX_DEPTH = 24 };

struct column {
    int id; /* never reused within a table; the root's is 0 */
    struct name name;
    struct type type;
    bool nullable;
    const struct column *parent;
    struct column *children; /* a struct's fields, a list's element, or a map's key and value */
    size_t count;
};

/*
 * Completes a tree that has been built: links the parents, names what lists and maps hold, and
 * numbers the columns that have no id. Refuses repeated names, empty structs and too many columns.
 */
MUST_USE bool schema_finish(struct arena *arena, struct column *root, struct error *err);

/* Each gives NULL if there is none. */
const struct column *column_child(const struct column *parent, const char *key);
const struct column *column_by_id(const struct column *root, int id);
/* Walks a tree, parents first, starting from its root. */
const struct column *column_next(const struct column *column);

size_t column_position(const struct column *column);
/* Whether each row has one such value: no list or map lies above it. */
bool column_is_single(const struct column *column);
/* For messages: `address.city`. */
const char *column_path(struct arena *arena, const struct column *column);

#endif
