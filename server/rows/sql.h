/*
 * Writes DuckDB's SQL. Users' values are written only as numbers or hex, and their names only as
 * quoted identifiers of what is written out; a file's columns are read by position.
 */
#ifndef TARN_ROWS_SQL_H
#define TARN_ROWS_SQL_H

#include "expr/predicate.h"
#include "parquet/mapping.h"

/* A local Parquet file, and how to read it as a table's rows. */
struct source {
    const char *file;            /* its name in the worker's directory */
    const struct field *mapping; /* NULL if the worker wrote it, in the schema's own form */
    const struct column *schema;
};

/* `FROM` the file as it is. Its fields are f0, f1 and so on. */
void sql_from_fields(struct buf *sql, const struct source *source);
/* `FROM` the file in the schema's types. Its columns are as sql_column names them. */
void sql_from_columns(struct buf *sql, const struct source *source);
/* For a column that no list or map holds. */
const char *sql_column(struct arena *arena, const struct column *column);
/* A struct's field, by position. */
const char *sql_member(struct arena *arena, const char *value, size_t position);
void sql_type(struct buf *sql, const struct column *column);
/* An INT96 field's nanoseconds since 1970. */
const char *sql_int96_nanos(struct arena *arena, const char *value);

/* True for the rows that match, and false or NULL for the others. */
void sql_predicate(struct buf *sql, const struct predicate *predicate);

/* Copies the matching rows to another file, and gives their count. */
const char *sql_extract(struct arena *arena, const struct source *source,
                        const struct predicate *rows, const char *output);

#endif
