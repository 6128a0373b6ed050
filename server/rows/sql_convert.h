/* Writes the SQL that turns a file's field into its column, through a mapping and a mask. */
#ifndef TARN_ROWS_SQL_CONVERT_H
#define TARN_ROWS_SQL_CONVERT_H

#include "parquet/mapping.h"

/* A field's `value` as its column shows it. Without a field, the column's default or NULL. */
void sql_convert(struct buf *sql, const char *value, const struct field *field,
                 const struct column *column);

#endif
