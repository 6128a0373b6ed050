/*
 * Writes DuckDB's SQL. Users' values are written only as numbers or hex, and their names not at
 * all: a struct's members are f0, f1 and so on, here and in the footers that the worker is given.
 */
#ifndef TARN_ROWS_SQL_H
#define TARN_ROWS_SQL_H

#include "expr/predicate.h"
#include "parquet/mapping.h"

/* DuckDB sets aside twice this to read inline rows. */
#define INLINE_MAX_ROW_BYTES (16 * MIB)

/* A file in the worker's directory: Parquet, or inline rows. */
struct source {
    const char *file;
    const struct field *mapping; /* NULL if the worker wrote it, in the schema's own form */
    int64_t rows;
};

/* Files, read one after the other as a schema's rows. */
struct input {
    const struct column *schema;
    const struct source *sources;
    size_t count;
};

#define INPUT_OF(schema, ...) ((struct input){schema, &(struct source){__VA_ARGS__}, 1})

/* A row's number in its input, from 0. */
#define SQL_ROW_NUMBER "n"

/* `FROM` one Parquet file as it is. Its fields are f0, f1 and so on. */
void sql_from_fields(struct buf *sql, const struct source *source);
/* `FROM` the input, with its columns as sql_column names them, and SQL_ROW_NUMBER. */
void sql_from_columns(struct buf *sql, const struct input *input);
/* For a column that no list or map holds. */
const char *sql_column(struct arena *arena, const struct column *column);
/* A struct's field, by position. */
const char *sql_member(struct arena *arena, const char *value, size_t position);
void sql_type(struct buf *sql, const struct column *column);
/* A field's `value` as its column shows it. Without a field, the column's default or NULL. */
void sql_convert(struct buf *sql, const char *value, const struct field *field,
                 const struct column *column);
/* An INT96 field's nanoseconds since 1970. */
const char *sql_int96_nanos(struct arena *arena, const char *value);

/* True for the rows that match, and false or NULL for the others. */
void sql_predicate(struct buf *sql, const struct predicate *predicate);

#endif
