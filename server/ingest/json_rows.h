/*
 * Turns rows sent as JSON into an inline file. Pure.
 *
 * An inline file has a line for each row, like {"0":"7","2":["a"]}. A row or a struct is an object
 * keyed by position, without its NULLs; a list is an array; a map is an array of {"0":key,
 * "1":value}; anything else is the text of expr/constant.h. This form is stored: never change it.
 */
#ifndef TARN_INGEST_JSON_ROWS_H
#define TARN_INGEST_JSON_ROWS_H

#include "base/json_exact.h"
#include "metadata/file.h"

struct json_rows {
    /* One of these three is set. It decides how errors name a row. */
    const json_t *array;
    const struct json_reader *lines;
    json_t *single;

    const struct column *const *keys; /* of an upsert: some row must give each without a default */
    size_t key_count;
};

/* Sets the file's content, size, rows and statistics. A bad value is ERR_INVALID_ROW. */
MUST_USE bool json_rows_encode(struct arena *arena, const struct column *schema,
                               const struct json_rows *rows, struct file *file, struct error *err);

#endif
