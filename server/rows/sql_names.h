/*
 * How DuckDB's SQL spells types, columns and members. Users' names are not written at all: a
 * struct's members are f0, f1 and so on, here and in the footers that the worker is given.
 */
#ifndef TARN_ROWS_SQL_NAMES_H
#define TARN_ROWS_SQL_NAMES_H

#include "expr/column.h"

void sql_type(struct buf *sql, const struct column *column);
/* Names a column that no list or map holds. */
const char *sql_column(struct arena *arena, const struct column *column);
/* A member of the struct `value`, by position. */
const char *sql_member(struct arena *arena, const char *value, size_t position);
/* The list of a map's entries. A file may repeat a key, and then the last one counts. */
const char *sql_map_entries(struct arena *arena, const char *map);
/* An INT96 field's nanoseconds since 1970. */
const char *sql_int96_nanos(struct arena *arena, const char *value);

#endif
