/* The functions that tarn-worker adds to DuckDB's SQL. */
#ifndef TARN_ROWS_WORKER_FUNCTIONS_H
#define TARN_ROWS_WORKER_FUNCTIONS_H

#include <duckdb.h>

#include "base/macros.h"

/* Adds matches(PREDICATE, CELL...): see expr/matcher.h. DuckDB must run on one thread. */
MUST_USE bool worker_add_functions(duckdb_connection connection);

#endif
