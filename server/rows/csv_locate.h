/*
 * Finds in a file the records that DuckDB's reader made of it. Pure.
 *
 * DuckDB counts neither blank lines nor quoted line breaks. Its strict mode refuses files that
 * people do save, and its lenient mode drops stray quotes, surplus cells and whole rows without a
 * word. So it reads leniently, and each record is held against the bytes that it came from. That
 * gives the true line, and shows that nothing was lost.
 */
#ifndef TARN_ROWS_CSV_LOCATE_H
#define TARN_ROWS_CSV_LOCATE_H

#include "rows/csv_job.h"

struct csv_cursor {
    const uint8_t *start, *at, *end;
    int64_t line;
};

/* A record's cells as DuckDB gives them. There is at most one more than the job has fields. */
struct csv_texts {
    const struct bytes *items;
    size_t count;
};

struct csv_cursor csv_cursor_new(struct bytes file, int64_t first_line);
/*
 * Moves past the next record, and fills it in, with any fault in its quotes. Its cells borrow from
 * the file. Only one that has an escape is copied to the arena.
 */
void csv_locate(struct arena *arena, struct csv_cursor *cursor, const struct csv_job *job,
                struct csv_texts texts, struct csv_record *record);
/*
 * Makes a record of one empty cell if the line after `last_line`, on which the cursor's last record
 * ended, is empty. DuckDB passes over those.
 */
bool csv_locate_empty_line(struct csv_cursor *cursor, int64_t last_line, struct csv_record *record);
/* For when DuckDB has no more. False if the file has, and then the record is the fault. */
MUST_USE bool csv_locate_end(struct csv_cursor *cursor, struct csv_record *record);
/* The size of a text's first lines, with their line breaks. */
size_t csv_lines_size(struct bytes text, int64_t count);
/* A text's first lines that are not empty, with the empty ones among them. */
struct bytes csv_head(struct bytes text, int64_t count);

#endif
