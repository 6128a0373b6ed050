/* A table's files are taken in segments, by their ordinals, and segments in spans. */
#ifndef TARN_STATS_SEGMENT_H
#define TARN_STATS_SEGMENT_H

#include "base/bytes.h"

enum { SEGMENT_FILES = 2048, SEGMENT_WORDS = SEGMENT_FILES / 64 };
enum { SPAN_SEGMENTS = 16, SPAN_FILES = SPAN_SEGMENTS * SEGMENT_FILES };

/* A bit for each file of a segment. */
struct file_set {
    uint64_t words[SEGMENT_WORDS];
};

/* Files `from` up to, but without, `to`. */
struct file_set file_set_of(size_t from, size_t to);
/* `set` may be an array, for consecutive segments. */
void file_set_add(struct file_set *set, size_t file);
void file_set_intersect(struct file_set *set, const struct file_set *other);
void file_set_unite(struct file_set *set, const struct file_set *other);
void file_set_subtract(struct file_set *set, const struct file_set *other);
bool file_set_is_empty(const struct file_set *set);
/* Moves `*file` on to the first member from there. False, at SEGMENT_FILES, if there is none. */
bool file_set_next(const struct file_set *set, size_t *file);

#endif
