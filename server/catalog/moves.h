/*
 * Where a compaction put each row. Pure. This form is stored: never change it.
 *
 *     varint schema version
 *     varint count of sources, and for each a varint ordinal and a varint count of rows
 *     varint count of outputs, and for each a varint count of rows
 *     runs, which give the outputs' rows in order by their numbers among all the sources' rows
 *
 * A run is a zigzag of twice its distance from the end of the last, plus one if a varint length
 * follows; without one it is of a single row.
 */
#ifndef TARN_CATALOG_MOVES_H
#define TARN_CATALOG_MOVES_H

#include "catalog/positions.h"
#include "metadata/file.h"

struct moves_writer {
    struct buf runs;
    int64_t last_end;
    struct row_range run;
};

/* Starts as `{.runs.arena = arena}`. Takes the next row of the outputs. */
void moves_add(struct moves_writer *writer, int64_t number);
/* The sources are in the order of their ordinals. */
struct bytes moves_finish(struct moves_writer *writer, int32_t schema_version,
                          const struct file_slice *sources, size_t source_count,
                          const struct file *outputs, size_t output_count);

/* The schema that the outputs were written in. */
int32_t moves_schema_version(struct bytes moves);
/*
 * Takes the rows that moved out of `from`, which is in the order of its ordinals, and adds them to
 * `to` as rows of the outputs, which are numbered from `first_output`. False if it is damaged.
 */
MUST_USE bool moves_apply(struct arena *arena, struct bytes moves, int64_t first_output,
                          struct position_list from, struct position_list *to);

#endif
