#include "stats/segment.h"

#include <stdlib.h>

#include "stats/stats.h"

/* Up to this many ranges, a pass over the files for each beats a search for each file. */
enum { FEW_RANGES = 6 };

struct segment {
    size_t count;
    struct file_set nulls, values, nans;
    struct range extent; /* of all the files' values */

    /* Keys spread the finite bounds, which lie in `frame`, over 64 bits. */
    struct range frame;
    bool is_bytes;
    size_t common; /* bytes that all of them begin with */
    int shift;     /* bits dropped from an ordinal's distance into the frame */
    uint64_t *low, *high;
};

struct key_range {
    uint64_t low, high; /* both included */
};

static uint64_t bits_below(size_t count, size_t word)
{
    count -= MIN(count, 64 * word);
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

struct file_set file_set_of(size_t from, size_t to)
{
    struct file_set set;

    for (size_t i = 0; i < SEGMENT_WORDS; i++)
        set.words[i] = bits_below(to, i) & ~bits_below(from, i);
    return set;
}

void file_set_intersect(struct file_set *set, const struct file_set *other)
{
    for (size_t i = 0; i < SEGMENT_WORDS; i++)
        set->words[i] &= other->words[i];
}

void file_set_unite(struct file_set *set, const struct file_set *other)
{
    for (size_t i = 0; i < SEGMENT_WORDS; i++)
        set->words[i] |= other->words[i];
}

bool file_set_is_empty(const struct file_set *set)
{
    uint64_t any = 0;

    for (size_t i = 0; i < SEGMENT_WORDS; i++)
        any |= set->words[i];
    return any == 0;
}

bool file_set_next(const struct file_set *set, size_t *file)
{
    for (; *file < SEGMENT_FILES; *file = roundup(*file + 1, 64UL)) {
        uint64_t rest = set->words[*file / 64] >> (*file % 64);

        if (rest) {
            *file += (size_t)__builtin_ctzll(rest);
            return true;
        }
    }
    return false;
}

static void put(struct file_set *set, size_t file, bool present)
{
    set->words[file / 64] |= (uint64_t)present << (file % 64);
}

static uint64_t key_of(const struct segment *segment, struct value value)
{
    uint64_t key = 0;

    if (value_compare(value, segment->frame.start) < 0)
        return 0;
    if (value_compare(value, segment->frame.end) > 0)
        return UINT64_MAX;
    if (!segment->is_bytes)
        return (uint64_t)(((uint128)value.ordinal - (uint128)segment->frame.start.ordinal) >>
                          segment->shift);
    for (size_t i = segment->common; i < segment->common + sizeof(key); i++)
        key = key << 8 | (i < value.bytes.size ? value.bytes.data[i] : 0);
    return key;
}

static struct key_range keys_of(const struct segment *segment, struct range range)
{
    range.end.ordinal -= !segment->is_bytes; /* the last value, where there is such a thing */
    return (struct key_range){key_of(segment, range.start), key_of(segment, range.end)};
}

static void stretch(struct range *range, struct value value)
{
    if (value_compare(value, range->start) < 0)
        range->start = value;
    if (value_compare(value, range->end) > 0)
        range->end = value;
}

static void take_in(struct segment *segment, struct value bound)
{
    stretch(&segment->extent, bound);
    if (value_is_finite(bound))
        stretch(&segment->frame, bound);
}

static void keep(struct arena *arena, struct range *range)
{
    range->start.bytes = bytes_copy(arena, range->start.bytes);
    range->end.bytes = bytes_copy(arena, range->end.bytes);
}

static void fit_frame(struct segment *segment)
{
    if (!value_is_finite(segment->frame.start))
        segment->frame = (struct range){0};

    struct bytes start = segment->frame.start.bytes, end = segment->frame.end.bytes;
    uint128 width = (uint128)segment->frame.end.ordinal - (uint128)segment->frame.start.ordinal;
    while (width >> segment->shift > UINT64_MAX)
        segment->shift++;
    while (segment->common < MIN(start.size, end.size) &&
           start.data[segment->common] == end.data[segment->common])
        segment->common++;
}

const struct segment *segment_build(struct arena *arena, const struct column *column,
                                    const struct bytes *packed, size_t count)
{
    struct segment *segment = ARENA_NEW(arena, struct segment);
    struct arena *scratch = arena_new();
    struct range *ranges = ARENA_ARRAY(scratch, struct range, count);

    segment->count = count;
    segment->is_bytes = type_is_bytes(column->type);
    segment->extent = segment->frame = (struct range){VALUE_TOP, VALUE_BOTTOM};
    for (size_t i = 0; i < count; i++) {
        struct column_stats stats = stats_find(packed[i], column->id);

        put(&segment->nulls, i, stats.flags & STATS_NULLS);
        put(&segment->nans, i, stats.flags & STATS_NANS);
        put(&segment->values, i, stats.flags & STATS_VALUES);
        ranges[i] = stats_range(scratch, stats);
        if (stats.flags & STATS_VALUES) {
            take_in(segment, ranges[i].start);
            take_in(segment, ranges[i].end);
        }
    }
    fit_frame(segment);
    keep(arena, &segment->extent);
    keep(arena, &segment->frame);

    segment->low = ARENA_ARRAY(arena, uint64_t, roundup(count, 64UL));
    segment->high = ARENA_ARRAY(arena, uint64_t, roundup(count, 64UL));
    for (size_t i = 0; i < count; i++) {
        struct key_range keys = keys_of(segment, ranges[i]);

        segment->low[i] = keys.low;
        segment->high[i] = keys.high;
    }
    arena_free(scratch);
    return segment;
}

size_t segment_count(const struct segment *segment)
{
    return segment->count;
}

/* The loop that a warm plan spends its time in. It has no branch, so it can be vectorized. */
static void match_range(const struct segment *segment, struct key_range keys,
                        struct file_set *found)
{
    for (size_t word = 0; word < howmany(segment->count, 64); word++) {
        const uint64_t *low = segment->low + 64 * word, *high = segment->high + 64 * word;
        uint64_t bits = 0;

        for (size_t i = 64; i-- > 0;)
            bits = 2 * bits + ((low[i] <= keys.high) & (high[i] >= keys.low));
        found->words[word] |= bits;
    }
}

static void match_many(const struct segment *segment, const struct range *ranges, size_t count,
                       struct file_set *found)
{
    struct key_range *keys = or_abort(calloc(count, sizeof(*keys)));

    for (size_t i = 0; i < count; i++)
        keys[i] = keys_of(segment, ranges[i]);
    for (size_t file = 0; file < segment->count; file++) {
        size_t first = 0, past = count;

        while (first < past) {
            size_t middle = (first + past) / 2;

            if (keys[middle].high >= segment->low[file])
                past = middle;
            else
                first = middle + 1;
        }
        put(found, file, first < count && keys[first].low <= segment->high[file]);
    }
    free(keys);
}

struct file_set segment_match(const struct segment *segment, const struct predicate *test)
{
    const struct range *ranges = test->values.ranges;
    size_t first = range_set_search(test->values, segment->extent.start), past = first;
    struct file_set found = {0}, unseen = file_set_of(segment->count, SEGMENT_FILES);

    while (past < test->values.count && value_compare(ranges[past].start, segment->extent.end) < 0)
        past++;
    if (past - first > FEW_RANGES)
        match_many(segment, ranges + first, past - first, &found);
    else
        for (size_t i = first; i < past; i++)
            match_range(segment, keys_of(segment, ranges[i]), &found);
    file_set_intersect(&found, &segment->values);

    if (test->nulls)
        file_set_unite(&found, &segment->nulls);
    if (range_set_overlaps(test->values, stats_nan_range()))
        file_set_unite(&found, &segment->nans);
    file_set_unite(&found, &unseen);
    return found;
}
