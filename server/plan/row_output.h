/*
 * Turns the rows that a row scan (plan/row_scan.h) has found into the bytes of its reply.
 *
 * The rows come as *finds*, which are Parquet files that a worker wrote. Finds are held until they
 * make a *batch*, and a batch becomes the reply's next *part* or, as JSON, several. Finds and parts
 * are files without names, so neither takes memory. Every call that has a worker belongs in a job.
 */
#ifndef TARN_PLAN_ROW_OUTPUT_H
#define TARN_PLAN_ROW_OUTPUT_H

#include "base/files.h"
#include "parquet/regroup.h"
#include "rows/worker.h"

/* Starts zeroed, but for its first three members. */
struct row_output {
    struct arena *arena;
    const struct column *schema;
    bool as_json;

    struct byte_run part; /* set by row_output_write, and valid until that is called again */
    size_t find_bytes;

    /* The rest is private. */
    struct arena *finds_arena, *part_arena;
    struct bytes *finds;
    size_t find_count;
    int64_t rows;                /* in the finds */
    int64_t rows_written;        /* of those, as JSON */
    int64_t rows_at_once;        /* as JSON, once a part has proved too large */
    struct regrouper *regrouper; /* of a Parquet file that has more than one part */
};

/* Takes a file with so many rows, in the output's schema, from the worker's directory. */
MUST_USE bool row_output_add(struct row_output *output, struct worker *worker,
                             struct arena *scratch, const char *file, int64_t rows,
                             struct error *err);
/* Whether it should be written before any more is added. */
bool row_output_has_batch(const struct row_output *output);
bool row_output_is_empty(const struct row_output *output);
/* Writes the next part. With `is_last`, nothing more will be added. */
MUST_USE bool row_output_write(struct row_output *output, struct worker *worker,
                               struct arena *scratch, bool is_last, struct error *err);

#endif
