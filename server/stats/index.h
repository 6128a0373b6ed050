/* Which of a segment's files are inline, and which are dead, as the statistics cache knows it. */
#ifndef TARN_STATS_INDEX_H
#define TARN_STATS_INDEX_H

#include "base/cache.h"
#include "metadata/history.h"
#include "stats/segment.h"

/* The files with ordinals from `number` * SEGMENT_FILES on, of which `count` exist. */
struct segment_address {
    struct lineage lineage;
    int64_t number;
    size_t count;
};

/* Which of the files are inline. */
MUST_USE bool index_inline(struct cache *segments, struct db *db, struct arena *scratch,
                           struct segment_address address, struct file_bitmap *files,
                           struct error *err);

/*
 * Removes from `files` most of those that have no live rows in a snapshot, and may move
 * `next_segment` past segments that have none.
 */
MUST_USE bool index_drop_dead(struct cache *segments, struct db *db, struct arena *scratch,
                              struct segment_address address, const struct snapshot *at,
                              struct file_bitmap *files, int64_t *next_segment, struct error *err);
/* Has that look again, because many have died since it did. */
void index_forget_dead(struct cache *segments, struct lineage lineage, int64_t number);

#endif
