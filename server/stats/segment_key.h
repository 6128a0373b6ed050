/* The keys of the one cache that zone maps and indexes share. No two kinds of key collide. */
#ifndef TARN_STATS_SEGMENT_KEY_H
#define TARN_STATS_SEGMENT_KEY_H

#include "metadata/lineage.h"

struct segment_key {
    int64_t owner;   /* the id of a file set or, for dead files, of a lineage */
    int64_t subject; /* the id of a column, which is positive, or one of the two below */
    int64_t number;  /* a segment's or, counting down from -1, a segment group's */
};

enum { SUBJECT_INLINE_FILES = 0, SUBJECT_DEAD_FILES = -1 };

static inline struct segment_key key_of_segment_zone_map(struct lineage lineage, int column,
                                                         int64_t segment)
{
    return (struct segment_key){lineage.file_set_id, column, segment};
}

static inline struct segment_key key_of_group_zone_map(struct lineage lineage, int column,
                                                       int64_t group)
{
    return (struct segment_key){lineage.file_set_id, column, -1 - group};
}

static inline struct segment_key key_of_inline_files(struct lineage lineage, int64_t segment)
{
    return (struct segment_key){lineage.file_set_id, SUBJECT_INLINE_FILES, segment};
}

static inline struct segment_key key_of_dead_files(struct lineage lineage, int64_t segment)
{
    return (struct segment_key){lineage.id, SUBJECT_DEAD_FILES, segment};
}

#endif
