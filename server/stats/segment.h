/*
 * One column's statistics for a run of files, as flat arrays. Pure, and immutable once built.
 *
 * Bounds of any type are squeezed into 64-bit keys that keep their order. Two values may share a
 * key, so a segment can keep a file that its own statistics would rule out, but never the reverse.
 */
#ifndef TARN_STATS_SEGMENT_H
#define TARN_STATS_SEGMENT_H

#include "expr/predicate.h"

enum { SEGMENT_FILES = 2048, SEGMENT_WORDS = SEGMENT_FILES / 64 };

/* A bit for each file of a segment. */
struct file_set {
    uint64_t words[SEGMENT_WORDS];
};

/* Files `from` up to, but without, `to`. */
struct file_set file_set_of(size_t from, size_t to);
void file_set_add(struct file_set *set, size_t file);
void file_set_intersect(struct file_set *set, const struct file_set *other);
void file_set_unite(struct file_set *set, const struct file_set *other);
void file_set_subtract(struct file_set *set, const struct file_set *other);
bool file_set_is_empty(const struct file_set *set);
/* Moves `*file` on to the first member from there. False, at SEGMENT_FILES, if there is none. */
bool file_set_next(const struct file_set *set, size_t *file);

struct segment;

/* A file whose `data` is NULL is gone, and matches nothing. */
const struct segment *segment_build(struct arena *arena, const struct column *column,
                                    const struct bytes *packed, size_t count);
size_t segment_count(const struct segment *segment);
/* The files that may match a PREDICATE_WITHIN, and all those past the segment's count. */
struct file_set segment_match(const struct segment *segment, const struct predicate *test);

#endif
