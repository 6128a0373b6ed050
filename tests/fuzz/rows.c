/*
 * Reads the input both as a bitmap of rows and as NDJSON. Rows that are accepted must be stored as
 * one JSON object each, or no worker could read the table.
 */
#include "base/row_set.h"
#include "ingest/json_rows.h"
#include "target.h"

void fuzz_one(struct arena *arena, struct bytes input, const char *text)
{
    struct json_reader lines = json_reader_of(arena, input);
    struct error err;
    struct file file;
    struct row_set set;
    int64_t end;
    json_t *row;

    (void)text;
    if (row_set_parse(arena, input, &set, &end))
        REQUIRE(set.count <= end && end <= FILE_MAX_ROWS);
    if (!json_rows_encode(arena, fuzz_schema(), &(struct json_rows){.lines = &lines}, &file, &err))
        return;
    for (lines = json_reader_of(arena, file.content); lines.rest.size; file.rows--)
        REQUIRE(json_reader_take(&lines, arena, &row, &err) && json_is_object(row));
    REQUIRE(file.rows == 0);
}
