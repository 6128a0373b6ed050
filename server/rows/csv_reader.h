/*
 * Judges the records that DuckDB has split: which are rows, and which are at fault as a whole. It
 * gathers them in chunks, without the header and the blank rows. Pure.
 */
#ifndef TARN_ROWS_CSV_READER_H
#define TARN_ROWS_CSV_READER_H

#include "rows/csv_locate.h"

/* A chunk may be empty. The last one ends with the file, a fatal fault or a failure of DuckDB. */
struct csv_chunk {
    struct arena *arena;        /* whoever takes the chunk frees this */
    struct csv_record *records; /* they borrow from the file */
    size_t count;
    int64_t start, end; /* offsets in the file */
    bool is_last, has_failed;
};

struct csv_sink {
    bool (*take)(void *argument, struct csv_chunk *chunk); /* false if it wants no more */
    void *argument;
    size_t most_records; /* in a chunk */
};

struct csv_reader;

/* It borrows the job and the file, and must be ended. */
struct csv_reader *csv_reader_new(struct arena *arena, const struct csv_job *job, struct bytes file,
                                  struct csv_sink sink);
/* Takes the file's next record. False if it wants no more. */
MUST_USE bool csv_reader_add(struct csv_reader *reader, struct csv_texts texts);
/* Gives the last chunk, unless that has been done. */
void csv_reader_end(struct csv_reader *reader, bool has_failed);

#endif
