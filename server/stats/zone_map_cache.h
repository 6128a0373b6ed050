/*
 * Finds zone maps in the cache, and puts there those that it lacks. A segment group's is loaded as
 * maintenance stored it, and a segment's is built from its files' statistics.
 *
 * Nothing is ever invalidated, because ordinals are never reused and statistics stay true. A cached
 * zone map may only be less sharp than it could be, and is replaced in three cases:
 *   1. A segment group had none stored. It is looked for again after ten seconds.
 *   2. One of a segment's files awaited measuring. It is built again after ten seconds.
 *   3. A segment has filled up, or has gained over 32 files. Until then those files are all kept.
 */
#ifndef TARN_STATS_ZONE_MAP_CACHE_H
#define TARN_STATS_ZONE_MAP_CACHE_H

#include "base/cache.h"
#include "db/db.h"
#include "stats/zone_map.h"

/* For one thread, and one segment or segment group. */
struct zone_map_lookup {
    struct cache *cache;
    struct db *db;
    struct segment_address address; /* for a segment group, that of its first segment */
    struct arena *scratch;          /* the zone maps that are found live as long as this */

    /* These start zeroed. A segment's statistics are read once, for all the columns that miss. */
    struct bytes *packed;
    size_t packed_count;
};

/* The zone map may have fewer files than the segment has by now. */
MUST_USE bool zone_map_of_segment(struct zone_map_lookup *lookup, const struct column *column,
                                  const struct zone_map **zone_map, struct error *err);
/* Gives NULL if none is stored, or the stored one is damaged. */
MUST_USE bool zone_map_of_group(struct zone_map_lookup *lookup, const struct column *column,
                                const struct zone_map **zone_map, struct error *err);

#endif
