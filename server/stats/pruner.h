/*
 * Prunes a table's files by zone maps, a segment at a time. It may keep a file needlessly, but
 * never drops one that can match.
 *
 * A full segment group is pruned as a whole by its stored zone maps, when the pruner is first asked
 * about one of its segments. A segment's own zone maps are used only if its group is not full, or
 * lacks a stored one for a column that is tested.
 */
#ifndef TARN_STATS_PRUNER_H
#define TARN_STATS_PRUNER_H

#include "stats/zone_map_cache.h"

/* For one thread, one table and one predicate. */
struct pruner {
    struct cache *cache;
    struct arena *arena;
    const struct predicate *predicate;
    int64_t file_count; /* the table's, dead ones included */

    /* These start zeroed, and describe the last segment group that was pruned. */
    int64_t group;
    struct file_bitmap *kept; /* a bitmap for each of its segments */
    bool is_final;            /* every tested column had a stored zone map */
};

/* Removes from `files` those that cannot match. */
MUST_USE bool pruner_apply(struct pruner *pruner, struct db *db, struct segment_address address,
                           struct file_bitmap *files, struct error *err);
/* Gives the first segment, from this one on, that it does not already know to have no match. */
int64_t pruner_skip(const struct pruner *pruner, int64_t segment);

#endif
