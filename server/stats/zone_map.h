/*
 * A zone map holds one column's bounds for the files of a segment or a segment group, in about
 * seven bytes a file. Pure, and immutable once built.
 *
 * Terms:
 *   A file's bounds are kept as a range of keys (key_scale.h), from its *low* to its *high* key.
 *   The *sorted files* are those that have values other than NULL and NaN, by rising low key.
 *   A sorted file's *step* is the distance to its low key from that of the file before, and its
 *   *width* is the distance from there to its high key. Both are small floats (small_float.h).
 *   A *block* is 32 sorted files in a row. A search skips the blocks that cannot match.
 *
 * Invariants:
 *   1. Steps are rounded down and widths up, so a file's keys cover all of its values. A zone map
 *      may thus keep a file that its own statistics rule out, but never drops one that they keep.
 *   2. Neither the blocks' low keys nor their `highest_so_far` ever fall, so both can be searched.
 *   3. It has at most GROUP_FILES files, so a file's index fits in 16 bits.
 */
#ifndef TARN_STATS_ZONE_MAP_H
#define TARN_STATS_ZONE_MAP_H

#include "expr/predicate.h"
#include "stats/key_scale.h"
#include "stats/segment.h"

struct zone_map_block {
    struct key_range keys;
    uint64_t highest_so_far; /* the highest key in this block or an earlier one */
};

struct zone_map {
    size_t count;                     /* of files */
    struct file_bitmap *nulls, *nans; /* the files that may hold one; a bitmap for each segment */
    struct range extent;              /* of all the files' values */
    struct key_scale scale;           /* its frame runs over those of the bounds that are finite */

    size_t sorted_count;
    uint16_t *files, *steps, *widths; /* for each sorted file: its index, its step and its width */
    struct zone_map_block *blocks;
};

/* `packed` has each file's statistics. A file whose `data` is NULL is gone, and matches nothing. */
const struct zone_map *zone_map_build(struct arena *arena, const struct column *column,
                                      const struct bytes *packed, size_t count);
/* Adds the files that may match a PREDICATE_WITHIN. `found` has a bitmap for each segment. */
void zone_map_match(const struct zone_map *zone_map, const struct predicate *test,
                    struct file_bitmap *found);

/* These two are for zone_map_form.c, which fills in the rest between them. */

/* Makes room for the bitmaps and the arrays, going by the two counts. */
void zone_map_allocate(struct arena *arena, struct zone_map *zone_map);
/* Fits the scale, works out the blocks, and copies the bytes of the bounds to `arena`. */
void zone_map_finish(struct arena *arena, struct zone_map *zone_map);

#endif
