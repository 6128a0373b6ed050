/*
 * One file's statistics, packed. For each column that a row has one value of:
 *
 *     varint id, byte of flags, and with STATS_BOUNDED either
 *         zigzag minimum, varint distance to the maximum     (ordinals)
 *         varint size, minimum, varint size, maximum         (STATS_BYTES)
 *
 * Nothing is known of a column that is not there. This form is stored: add to it, never change it.
 */
#ifndef TARN_STATS_STATS_H
#define TARN_STATS_STATS_H

#include "parquet/mapping.h"

/* Each of the first three says that the file may hold such a thing. */
enum stats_flag {
    STATS_NULLS = 1,
    STATS_VALUES = 2, /* other than NaN */
    STATS_NANS = 4,
    STATS_BOUNDED = 8,
    STATS_BYTES = 16,
    STATS_MAX_IS_PREFIX = 32 /* values may begin with the maximum and go on */
};

/* Longer bounds are cut. */
enum { STATS_BOUND_BYTES = 64 };

struct column_stats {
    unsigned flags;
    struct value min, max;
};

void stats_add(struct buf *packed, const struct column *column, struct column_stats stats);
struct column_stats stats_find(struct bytes packed, int column);
/*
 * The part from a column's entry on, which is empty if it has none. It looks in `rest` first and
 * leaves there what follows, so that going through a wide table's columns takes linear time.
 */
struct bytes stats_seek(struct bytes packed, struct bytes *rest, int column);
/* Where the column's values lie, NaN aside. */
struct range stats_range(struct arena *arena, struct column_stats stats);
/* The place of NaN among the values of a float column. */
struct range stats_nan_range(void);

/* Adds what is known of the schema's columns that a file lacks: they are NULL or their default. */
void stats_add_absent(struct buf *packed, const struct field *mapping, const struct column *schema);
/* Widens statistics to take in a value. They start zeroed. */
void stats_take_in(struct column_stats *stats, struct constant constant, struct type type);

/*
 * The claims of a footer that has been bound to `schema`, in the schema's types. They are empty if
 * its writer is not trusted, which has maintenance measure the file.
 */
struct bytes stats_from_footer(struct arena *arena, const struct footer *footer,
                               const struct column *schema);

#endif
