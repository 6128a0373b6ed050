/*
 * The rows that match a filter, and that the caller may see, as one file. It takes `select`.
 * read/context.h has the common rules.
 *
 * Call read_rows and, for fewer columns, read_rows_select. Then call read_rows_advance until the
 * result is done. After each call, send the part that it gave, or else wait on the latch.
 */
#ifndef TARN_READ_ROWS_H
#define TARN_READ_ROWS_H

#include "base/files.h"
#include "metadata/history.h"
#include "read/context.h"

struct rows_query {
    const struct table *table;
    struct point at;
    json_t *filter; /* or NULL */
    int64_t limit;
    bool as_json; /* NDJSON, and not Parquet */
};

struct rows_result {
    int64_t version;
    struct byte_run part; /* the file's next bytes, if any are ready; valid until the next call */
    bool is_done;         /* no more will come */
};

struct row_reader;

MUST_USE bool read_rows(struct read_context *context, const struct rows_query *query,
                        struct row_reader **reader, struct error *err);
/* `names` ends with NULL. */
MUST_USE bool read_rows_select(struct row_reader *reader, const char **names, struct error *err);
MUST_USE bool read_rows_advance(struct row_reader *reader, struct rows_result *result,
                                struct error *err);

#endif
