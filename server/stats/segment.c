#include "stats/segment.h"

#include <stdlib.h>

#include "stats/stats.h"

enum { BLOCK_FILES = 32 };

struct key_range {
    uint64_t low, high; /* both included */
};

/* Files that are neighbours in the order of their lowest keys. */
struct block {
    struct key_range keys[BLOCK_FILES];
    uint16_t files[BLOCK_FILES];
};

struct segment {
    size_t count;
    struct file_set nulls, nans;
    struct range extent; /* of all the files' values */

    /* Keys spread the finite bounds, which lie in `frame`, over 64 bits. */
    struct range frame;
    bool is_bytes;
    size_t common; /* bytes that all of them begin with */
    int shift;     /* bits dropped from an ordinal's distance into the frame */

    /* Sorted so, files with narrow bounds make narrow blocks in whatever order they were written.
     */
    size_t sorted_count; /* those that have values */
    struct block *blocks;
    struct key_range block_keys[SEGMENT_FILES / BLOCK_FILES];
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

void file_set_subtract(struct file_set *set, const struct file_set *other)
{
    for (size_t i = 0; i < SEGMENT_WORDS; i++)
        set->words[i] &= ~other->words[i];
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

void file_set_add(struct file_set *set, size_t file)
{
    put(set, file, true);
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

struct sorted_file {
    struct range range;
    struct key_range keys;
    uint16_t file;
};

static int compare_lows(const void *a, const void *b)
{
    const struct sorted_file *left = a, *right = b;

    return (left->keys.low > right->keys.low) - (left->keys.low < right->keys.low);
}

static void fill_blocks(struct arena *arena, struct segment *segment, struct sorted_file *files)
{
    for (size_t i = 0; i < segment->sorted_count; i++)
        files[i].keys = keys_of(segment, files[i].range);
    qsort(files, segment->sorted_count, sizeof(*files), compare_lows);

    segment->blocks = ARENA_ARRAY(arena, struct block, howmany(segment->sorted_count, BLOCK_FILES));
    for (size_t i = 0; i < segment->sorted_count; i++) {
        struct key_range *block_keys = &segment->block_keys[i / BLOCK_FILES];

        segment->blocks[i / BLOCK_FILES].keys[i % BLOCK_FILES] = files[i].keys;
        segment->blocks[i / BLOCK_FILES].files[i % BLOCK_FILES] = files[i].file;
        if (i % BLOCK_FILES == 0)
            block_keys->low = files[i].keys.low;
        block_keys->high = MAX(block_keys->high, files[i].keys.high);
    }
}

const struct segment *segment_build(struct arena *arena, const struct column *column,
                                    const struct bytes *packed, size_t count)
{
    struct segment *segment = ARENA_NEW(arena, struct segment);
    struct arena *scratch = arena_new();
    struct sorted_file *files = ARENA_ARRAY(scratch, struct sorted_file, count);

    segment->count = count;
    segment->is_bytes = type_is_bytes(column->type);
    segment->extent = segment->frame = (struct range){VALUE_TOP, VALUE_BOTTOM};
    for (size_t i = 0; i < count; i++) {
        struct column_stats stats =
            packed[i].data ? stats_find(packed[i], column->id) : (struct column_stats){0};

        put(&segment->nulls, i, stats.flags & STATS_NULLS);
        put(&segment->nans, i, stats.flags & STATS_NANS);
        if (stats.flags & STATS_VALUES) {
            struct range range = stats_range(scratch, stats);

            take_in(segment, range.start);
            take_in(segment, range.end);
            files[segment->sorted_count++] = (struct sorted_file){range, .file = (uint16_t)i};
        }
    }
    fit_frame(segment);
    keep(arena, &segment->extent);
    keep(arena, &segment->frame);
    fill_blocks(arena, segment, files);
    arena_free(scratch);
    return segment;
}

size_t segment_count(const struct segment *segment)
{
    return segment->count;
}

/* Whether `keys` meets any of the ranges, which are in order. */
static bool meets(struct key_range keys, const struct key_range *ranges, size_t count)
{
    size_t first = 0, past = count;

    while (first < past) {
        size_t middle = (first + past) / 2;

        if (ranges[middle].high >= keys.low)
            past = middle;
        else
            first = middle + 1;
    }
    return first < count && ranges[first].low <= keys.high;
}

static void match_keys(const struct segment *segment, const struct key_range *ranges, size_t count,
                       struct file_set *found)
{
    for (size_t first = 0; first < segment->sorted_count; first += BLOCK_FILES) {
        const struct block *block = &segment->blocks[first / BLOCK_FILES];

        if (!meets(segment->block_keys[first / BLOCK_FILES], ranges, count))
            continue;
        for (size_t i = 0; i < MIN(segment->sorted_count - first, BLOCK_FILES); i++)
            put(found, block->files[i], meets(block->keys[i], ranges, count));
    }
}

struct file_set segment_match(const struct segment *segment, const struct predicate *test)
{
    const struct range *ranges = test->values.ranges;
    size_t first = range_set_search(test->values, segment->extent.start), past = first;
    struct file_set found = {0}, unseen = file_set_of(segment->count, SEGMENT_FILES);

    while (past < test->values.count && value_compare(ranges[past].start, segment->extent.end) < 0)
        past++;
    if (past > first) {
        struct key_range *keys = or_abort(calloc(past - first, sizeof(*keys)));

        for (size_t i = first; i < past; i++)
            keys[i - first] = keys_of(segment, ranges[i]);
        match_keys(segment, keys, past - first, &found);
        free(keys);
    }

    if (test->nulls)
        file_set_unite(&found, &segment->nulls);
    if (range_set_overlaps(test->values, stats_nan_range()))
        file_set_unite(&found, &segment->nans);
    file_set_unite(&found, &unseen);
    return found;
}
