/*
 * Prunes a table's files by the cache of sieves. A span's is loaded as maintenance has sealed it.
 * Where there is none, each segment's is built from its files. Neither is ever invalidated, since
 * files are numbered densely and their statistics stay true.
 */
#ifndef TARN_STATS_PRUNER_H
#define TARN_STATS_PRUNER_H

#include "stats/index.h"
#include "stats/sieve.h"

/* For one thread, and one predicate. Starts with its first four fields. */
struct pruner {
    struct cache *cache;
    struct arena *arena;
    const struct predicate *predicate;
    int64_t file_count; /* the table's, dead ones included */

    /* What the sealed sieves keep of the span that it was last asked about. */
    struct file_set *kept;
    int64_t span;
    bool is_final; /* every column had one */
};

/* Removes from `files` those that cannot match. */
MUST_USE bool pruner_apply(struct pruner *pruner, struct db *db, struct segment_address address,
                           struct file_set *files, struct error *err);
/* Moves on from a segment, past those that it knows to have no match. */
int64_t pruner_skip(const struct pruner *pruner, int64_t segment);

#endif
