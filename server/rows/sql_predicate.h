/* Writes a predicate as a call of the worker's matches(), with the tested values as arguments. */
#ifndef TARN_ROWS_SQL_PREDICATE_H
#define TARN_ROWS_SQL_PREDICATE_H

#include "expr/predicate.h"

/* The SQL is true for the rows that match, and false or NULL for the others. */
void sql_predicate(struct buf *sql, const struct predicate *predicate);

#endif
