/*
 * Checks a JSON row against a schema, and writes it as a line of an inline file. Pure.
 *
 * A line looks like {"0":"7","2":["a"]}. A row or a struct is an object keyed by position, without
 * its NULLs. A list is an array, and a map is an array of {"0":key,"1":value}. Any other value is
 * the text of expr/constant.h. Databases hold this form, so it must never change.
 */
#ifndef TARN_INGEST_ROW_ENCODER_H
#define TARN_INGEST_ROW_ENCODER_H

#include "base/json_exact.h"
#include "stats/stats.h"

struct row_encoder {
    const struct column *schema;
    struct buf out;
    int64_t rows;
    struct column_stats *stats; /* of the rows so far, by column id */
    bool *is_given;             /* whether any row has named the column, by column id */
    struct arena *scratch;      /* the caller may reset it between rows */
    struct error *err;
};

/* The encoder allocates from `arena`, and reports its failures in `err`. */
struct row_encoder row_encoder_new(struct arena *arena, const struct column *schema,
                                   struct error *err);
/* A bad value is ERR_INVALID_ROW. After a failure, the output is of no use. */
MUST_USE bool row_encoder_add(struct row_encoder *encoder, json_t *row);

#endif
