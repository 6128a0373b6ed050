/* Sets of a file's rows, by position from 0, on CRoaring. Immutable; they live in an arena. */
#ifndef TARN_BASE_ROW_SET_H
#define TARN_BASE_ROW_SET_H

#include "base/bytes.h"

/* Roaring counts in 32 bits, and a row selection has a bit for each row. */
#define FILE_MAX_ROWS INT64_C(1000000000)

struct row_set {
    int64_t count;
    const struct roaring_bitmap_s *bitmap; /* NULL for the first `count` rows */
};

/* From `start` up to, but without, `end`. */
struct row_range {
    int64_t start, end;
};

struct row_set row_set_of(struct arena *arena, const struct row_range *ranges, size_t count);
struct row_set row_set_copy(struct arena *arena, struct row_set set);
struct row_set row_set_and(struct arena *arena, struct row_set a, struct row_set b);
struct row_set row_set_or(struct arena *arena, struct row_set a, struct row_set b);
struct row_set row_set_minus(struct arena *arena, struct row_set a, struct row_set b);
/* The members whose places in the set, counted from `offset`, are among `places`. */
struct row_set row_set_at(struct arena *arena, struct row_set set, struct row_set places,
                          int64_t offset);

/* A row selection has a bit for each row of several files, highest first. This file's begin at
 * `offset`. */
void row_set_mark(struct row_set set, uint8_t *selection, int64_t offset);
struct row_set row_set_selected(struct arena *arena, struct row_set set, struct bytes selection,
                                int64_t offset);
void row_selection_set(uint8_t *selection, int64_t row);
bool row_selection_has(struct bytes selection, int64_t row);
/* Clears a row's bit, and gives what it was. */
bool row_selection_take(uint8_t *selection, int64_t row);
/* The rows of `selection` that are in `chosen`, which is none for all. */
struct bytes row_selection_within(struct arena *arena, struct bytes chosen, struct bytes selection);

/* Roaring's portable format, for clients. */
struct bytes row_set_portable(struct arena *arena, struct row_set set);
/* The same from a client. `end` is one past its highest row. */
MUST_USE bool row_set_parse(struct arena *arena, struct bytes portable, struct row_set *set,
                            int64_t *end);
/* The stored form: varint count, varint size, and that many bytes of the portable format. */
void row_set_write(struct buf *out, struct row_set set);
MUST_USE bool row_set_take(struct arena *arena, struct bytes *stored, struct row_set *set);

#endif
