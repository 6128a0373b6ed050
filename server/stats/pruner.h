/*
 * Prunes a table's files by the cache of zone maps. A segment group's is loaded as maintenance has
 * stored it. Where there is none, each segment's is built from its files. Neither is ever
 * invalidated, since files are numbered densely and their statistics stay true.
 */
#ifndef TARN_STATS_PRUNER_H
#define TARN_STATS_PRUNER_H

#include "stats/index.h"
#include "stats/zone_map.h"

/* For one thread, and one predicate. Starts with its first four fields. */
struct pruner {
    struct cache *cache;
    struct arena *arena;
    const struct predicate *predicate;
    int64_t file_count; /* the table's, dead ones included */

    /* What the stored zone maps keep of the segment group that it was last asked about. */
    struct file_bitmap *kept;
    int64_t group;
    bool is_final; /* every column had one */
};

/* Removes from `files` those that cannot match. */
MUST_USE bool pruner_apply(struct pruner *pruner, struct db *db, struct segment_address address,
                           struct file_bitmap *files, struct error *err);
/* Moves on from a segment, past those that it knows to have no match. */
int64_t pruner_skip(const struct pruner *pruner, int64_t segment);

#endif
