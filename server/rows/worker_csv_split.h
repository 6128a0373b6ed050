/*
 * Has DuckDB's reader split a CSV file into records. They are lent to a function as DuckDB finds
 * them, since a query's result would be a copy of the whole file.
 */
#ifndef TARN_ROWS_WORKER_CSV_SPLIT_H
#define TARN_ROWS_WORKER_CSV_SPLIT_H

#include <duckdb.h>

#include "rows/csv_reader.h"

/*
 * DuckDB keeps all that it has read of a file until memory runs short. So files are split in a
 * database of their own, where that cannot push out the rows that are being written.
 */
struct csv_splitter;

struct csv_splitter *csv_splitter_new(struct arena *arena, long mebibytes);
/*
 * Adds each record of the job's file to the reader, until that wants no more. False if DuckDB has
 * failed. One thread at a time may use a splitter.
 */
MUST_USE bool csv_split(struct csv_splitter *splitter, const struct csv_job *job, size_t file_size,
                        struct csv_reader *reader);

#endif
