/* Schemas as JSON: the same form on the wire and in the database. */
#ifndef TARN_EXPR_COLUMN_JSON_H
#define TARN_EXPR_COLUMN_JSON_H

#include "base/json.h"
#include "expr/column.h"

enum schema_source {
    SCHEMA_FROM_USER,  /* ids are assigned, and any that are given are ignored */
    SCHEMA_FROM_STORE, /* ids are kept */
};

/* Reads an array of columns. A nested type may also be text, such as "list<int32>". */
MUST_USE bool schema_from_json(struct arena *arena, json_t *columns, enum schema_source source,
                               const struct column **root, struct error *err);

/* Reads one column of a user's. It has no ids and no parent until schema_finish. */
MUST_USE bool column_from_json(struct arena *arena, json_t *json, struct column *column,
                               struct error *err);
/*
 * A path is an array of names, or one string: a column's whole name, or else names and dots.
 * NULL gives `from` itself.
 */
MUST_USE bool column_from_path(struct arena *arena, const struct column *from, const json_t *path,
                               const struct column **column, struct error *err);
/* Checks a comment, and gives a copy. NULL and "" are none. */
MUST_USE bool comment_read(struct arena *arena, const char *text, const char **comment,
                           struct error *err);

/* Each gives a new reference. */
json_t *schema_to_json(struct arena *arena, const struct column *root);
json_t *column_to_json(struct arena *arena, const struct column *column);

#endif
