/*
 * One column's bounds for the files of a segment or a segment group, in about seven bytes a file.
 * Pure, and immutable once built. It may keep a file that its own statistics rule out, but never
 * the reverse.
 */
#ifndef TARN_STATS_ZONE_MAP_H
#define TARN_STATS_ZONE_MAP_H

#include "expr/predicate.h"
#include "stats/segment.h"

struct key_range {
    uint64_t low, high; /* both included */
};

/* Of 32 files that are neighbours in the order of their lowest keys. */
struct zone_map_block {
    struct key_range keys;
    uint64_t reach; /* the highest key in this block or an earlier one */
};

struct zone_map {
    size_t count;
    struct file_bitmap *nulls, *nans; /* one for each segment */
    struct range extent;              /* of all the files' values */

    /* Values become 64-bit keys in the same order, which spread `frame`, the finite bounds. */
    struct range frame;
    bool is_bytes;
    size_t common; /* bytes that all of them begin with */
    int shift;     /* bits dropped from an ordinal's distance into the frame */

    /*
     * The files that have values, by their lowest keys. Each has the step from the last one's to
     * its own, and the width from there to its highest, as 16-bit floats that are rounded outwards.
     */
    size_t sorted_count;
    uint16_t *files, *steps, *widths;
    struct zone_map_block *blocks;
};

/* A file whose `data` is NULL is gone, and matches nothing. */
const struct zone_map *zone_map_build(struct arena *arena, const struct column *column,
                                      const struct bytes *packed, size_t count);
/* Makes room for the sets and arrays, by the two counts. */
void zone_map_allocate(struct arena *arena, struct zone_map *zone_map);
/* Works out `common`, `shift` and the blocks. */
void zone_map_finish(struct arena *arena, struct zone_map *zone_map);
/* Adds the files that may match a PREDICATE_WITHIN. `found` has a set for each segment. */
void zone_map_match(const struct zone_map *zone_map, const struct predicate *test,
                    struct file_bitmap *found);

/* zone_map_form.c: as it is stored. */
struct bytes zone_map_write(struct arena *arena, const struct zone_map *zone_map);
/* NULL if it is damaged. */
const struct zone_map *zone_map_read(struct arena *arena, struct bytes stored);

#endif
