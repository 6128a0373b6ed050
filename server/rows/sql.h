/*
 * Writes the part of DuckDB's SQL that reads files as a schema's rows. Users' values are written
 * only as numbers or hex, and columns are named as sql_names.h says.
 */
#ifndef TARN_ROWS_SQL_H
#define TARN_ROWS_SQL_H

#include "base/row_set.h"
#include "parquet/mapping.h"
#include "rows/sql_names.h"
#include "rows/sql_predicate.h"

/* DuckDB sets aside twice this to read inline rows. */
#define INLINE_MAX_ROW_BYTES (16 * MIB)

/* A file in the worker's directory: Parquet, or inline rows. */
struct source {
    const char *file;
    const struct field *mapping; /* NULL if the worker wrote it, in the schema's own form */
    int64_t rows;
    /* NULL, or the only rows that have been staged. They keep the numbers that they had. */
    const struct row_range *ranges;
    size_t range_count;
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

#endif
