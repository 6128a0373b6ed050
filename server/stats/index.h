/*
 * The statistics cache: segments by table, column and number, built when a plan first needs them.
 * Files are numbered densely and their statistics never change, so nothing is ever invalidated.
 */
#ifndef TARN_STATS_INDEX_H
#define TARN_STATS_INDEX_H

#include "base/cache.h"
#include "db/db.h"
#include "stats/segment.h"

/* The files with ordinals from `number` * SEGMENT_FILES on, of which `count` exist. */
struct segment_address {
    int32_t table;
    int64_t number;
    size_t count;
};

/* Removes from `files` those that cannot match. Safe on any thread. */
MUST_USE bool index_prune(struct cache *segments, struct db *db, struct segment_address address,
                          const struct predicate *predicate, struct file_set *files,
                          struct error *err);
/* Which of the files are inline. */
MUST_USE bool index_inline(struct cache *segments, struct db *db, struct segment_address address,
                           struct file_set *files, struct error *err);

#endif
