/* A schema is a tree of columns, whose root is a struct without a name. */
#ifndef TARN_EXPR_COLUMN_H
#define TARN_EXPR_COLUMN_H

#include "base/text.h"
#include "expr/constant.h"

enum { SCHEMA_MAX_COLUMNS = 4096, SCHEMA_MAX_DEPTH = 24, COMMENT_MAX_BYTES = 4096 };

/*
 * DuckDB takes twice as long to plan a column for each list or map that holds it. That factor is
 * the column's weight. These two bind only new columns, since older tables may be past them.
 */
enum { SCHEMA_MAX_COLLECTION_DEPTH = 8, SCHEMA_MAX_WEIGHT = 8 * SCHEMA_MAX_COLUMNS };

struct schema_size {
    int64_t columns, weight;
};

struct column {
    int id; /* never reused within a table; the root's is 0 */
    struct name name;
    struct type type;
    bool nullable;
    const struct column *parent;
    struct column *children; /* a struct's fields, a list's element, or a map's key and value */
    size_t count;
    uint16_t *by_name; /* the children's positions in the order of their keys */
    size_t capacity;   /* of both arrays, once column_edit.h has made them this column's own */
    struct constant fallback; /* its default: what a row or a file that lacks it holds */
    const char *comment;
    const struct mask *mask; /* only in a schema as a caller is shown it: see mask.h */
};

/*
 * Completes a tree that has been built: links the parents, names what lists and maps hold, and
 * numbers the columns that have no id from `*last_id` on. Refuses repeated names, empty structs
 * and too many columns.
 */
MUST_USE bool schema_finish(struct arena *arena, struct column *root, int *last_id,
                            struct error *err);
/* The same for one column and what it holds, whose parent is set. It adds to the table's `size`.
 */
MUST_USE bool column_finish(struct arena *arena, struct column *column, struct schema_size *size,
                            int *last_id, struct error *err);
/* Of a column and what it holds. A root does not count itself. */
struct schema_size column_size(const struct column *column);
/* These fail: for a name that a sibling has, and for a struct without fields. */
MUST_USE bool column_refuse_twin(struct arena *arena, const struct column *column,
                                 struct error *err);
MUST_USE bool column_refuse_empty(struct arena *arena, const struct column *column,
                                  struct error *err);
/* Builds `by_name` anew. */
void column_index(struct arena *arena, struct column *parent);
/* Where in `by_name` the key is, or would go. */
size_t column_rank(const struct column *parent, const char *key);
/* A tree to change. It borrows the names and defaults. */
struct column *schema_copy(struct arena *arena, const struct column *root);
/* A schema of some top-level columns, in the order given. */
const struct column *schema_select(struct arena *arena, const struct column **columns,
                                   size_t count);
/* In a copy: gives a column a type that holds its values, and keeps the value of its default. */
void column_widen(struct arena *arena, struct column *column, struct type type);

/* Each gives NULL if there is none. */
const struct column *column_child(const struct column *parent, const char *key);
/* The child that has the id of a column of another schema. */
const struct column *column_counterpart(const struct column *parent, const struct column *column);
const struct column *column_by_id(const struct column *root, int id);
/* Walks a tree, parents first, starting from its root. */
const struct column *column_next(const struct column *column);

size_t column_position(const struct column *column);
/* Whether each row has one such value: no list or map lies above it. */
bool column_is_single(const struct column *column);
/* Whether it is a map's key, or a part of one. */
bool column_is_in_key(const struct column *column);
/* Whether a row or a file must have it: it is not nullable, and has no default. */
bool column_is_required(const struct column *column);
/* For messages: `address.city`. */
const char *column_path(struct arena *arena, const struct column *column);

#endif
