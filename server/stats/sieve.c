#include "stats/sieve.h"

#include <stdlib.h>

#include "stats/stats.h"

enum { BLOCK_FILES = 32 };

/* A small float has ten bits after its leading one. Below 2,048 it is the integer itself. */
enum { FRACTION_BITS = 10, ONE = 1 << FRACTION_BITS, TOO_LARGE = (65 - FRACTION_BITS) * ONE };

static uint64_t expand(uint16_t small)
{
    if (small >= TOO_LARGE)
        return UINT64_MAX;
    return small < ONE ? small : (uint64_t)(small % ONE + ONE) << (small / ONE - 1);
}

static uint16_t round_down(uint64_t number)
{
    int dropped = 63 - __builtin_clzll(number | ONE) - FRACTION_BITS;

    return (uint16_t)((uint64_t)dropped * ONE + (number >> dropped));
}

static uint16_t round_up(uint64_t number)
{
    uint16_t below = round_down(number);

    return (uint16_t)(below + (expand(below) < number));
}

static struct key_range keys_at(uint64_t low, uint16_t width)
{
    return (struct key_range){low, low + MIN(expand(width), UINT64_MAX - low)};
}

static uint64_t key_of(const struct sieve *sieve, struct value value)
{
    uint64_t key = 0;

    if (value_compare(value, sieve->frame.start) < 0)
        return 0;
    if (value_compare(value, sieve->frame.end) > 0)
        return UINT64_MAX;
    if (!sieve->is_bytes)
        return (uint64_t)(((uint128)value.ordinal - (uint128)sieve->frame.start.ordinal) >>
                          sieve->shift);
    for (size_t i = sieve->common; i < sieve->common + sizeof(key); i++)
        key = key << 8 | (i < value.bytes.size ? value.bytes.data[i] : 0);
    return key;
}

static struct key_range keys_of(const struct sieve *sieve, struct range range)
{
    range.end.ordinal -= !sieve->is_bytes; /* the last value, where there is such a thing */
    return (struct key_range){key_of(sieve, range.start), key_of(sieve, range.end)};
}

static void stretch(struct range *range, struct value value)
{
    if (value_compare(value, range->start) < 0)
        range->start = value;
    if (value_compare(value, range->end) > 0)
        range->end = value;
}

static void take_in(struct sieve *sieve, struct value bound)
{
    stretch(&sieve->extent, bound);
    if (value_is_finite(bound))
        stretch(&sieve->frame, bound);
}

static void keep(struct arena *arena, struct range *range)
{
    range->start.bytes = bytes_copy(arena, range->start.bytes);
    range->end.bytes = bytes_copy(arena, range->end.bytes);
}

static void fit_frame(struct sieve *sieve)
{
    struct bytes start = sieve->frame.start.bytes, end = sieve->frame.end.bytes;
    uint128 width = (uint128)sieve->frame.end.ordinal - (uint128)sieve->frame.start.ordinal;

    while (width >> sieve->shift > UINT64_MAX)
        sieve->shift++;
    while (sieve->common < MIN(start.size, end.size) &&
           start.data[sieve->common] == end.data[sieve->common])
        sieve->common++;
}

void sieve_allocate(struct arena *arena, struct sieve *sieve)
{
    sieve->nulls = ARENA_ARRAY(arena, struct file_set, howmany(sieve->count, SEGMENT_FILES));
    sieve->nans = ARENA_ARRAY(arena, struct file_set, howmany(sieve->count, SEGMENT_FILES));
    sieve->files = ARENA_ARRAY(arena, uint16_t, 3 * sieve->sorted_count);
    sieve->steps = sieve->files + sieve->sorted_count;
    sieve->widths = sieve->steps + sieve->sorted_count;
}

void sieve_finish(struct arena *arena, struct sieve *sieve)
{
    uint64_t low = 0, reach = 0;

    fit_frame(sieve);
    keep(arena, &sieve->extent);
    keep(arena, &sieve->frame);
    sieve->blocks =
        ARENA_ARRAY(arena, struct sieve_block, howmany(sieve->sorted_count, BLOCK_FILES));
    for (size_t first = 0; first < sieve->sorted_count; first += BLOCK_FILES) {
        struct key_range keys = {low + expand(sieve->steps[first])};

        for (size_t i = first; i < MIN(first + BLOCK_FILES, sieve->sorted_count); i++) {
            low += expand(sieve->steps[i]);
            keys.high = MAX(keys.high, keys_at(low, sieve->widths[i]).high);
        }
        reach = MAX(reach, keys.high);
        sieve->blocks[first / BLOCK_FILES] = (struct sieve_block){keys, reach};
    }
}

struct sorted_file {
    struct key_range keys;
    uint16_t file;
};

static int compare_lows(const void *a, const void *b)
{
    const struct sorted_file *left = a, *right = b;

    if (left->keys.low == right->keys.low)
        return left->file - right->file;
    return left->keys.low < right->keys.low ? -1 : 1;
}

/* Each step is taken from where the last one ended, so that the rounding does not add up. */
static void fill(struct sieve *sieve, struct sorted_file *files)
{
    uint64_t low = 0;

    qsort(files, sieve->sorted_count, sizeof(*files), compare_lows);
    for (size_t i = 0; i < sieve->sorted_count; i++) {
        sieve->files[i] = files[i].file;
        sieve->steps[i] = round_down(files[i].keys.low - low);
        low += expand(sieve->steps[i]);
        sieve->widths[i] = round_up(MAX(files[i].keys.high, low) - low);
    }
}

const struct sieve *sieve_build(struct arena *arena, const struct column *column,
                                const struct bytes *packed, size_t count)
{
    struct sieve *sieve = ARENA_NEW(arena, struct sieve);
    struct arena *scratch = arena_new();
    struct range *ranges = ARENA_ARRAY(scratch, struct range, count);
    struct sorted_file *files = ARENA_ARRAY(scratch, struct sorted_file, count);

    *sieve = (struct sieve){count, .extent = {VALUE_TOP, VALUE_BOTTOM},
                            .frame = {VALUE_TOP, VALUE_BOTTOM},
                            .is_bytes = type_is_bytes(column->type), .sorted_count = count};
    sieve_allocate(arena, sieve);
    sieve->sorted_count = 0;
    for (size_t i = 0; i < count; i++) {
        struct column_stats stats =
            packed[i].data ? stats_find(packed[i], column->id) : (struct column_stats){0};

        if (stats.flags & STATS_NULLS)
            file_set_add(sieve->nulls, i);
        if (stats.flags & STATS_NANS)
            file_set_add(sieve->nans, i);
        if (stats.flags & STATS_VALUES) {
            ranges[i] = stats_range(scratch, stats);
            take_in(sieve, ranges[i].start);
            take_in(sieve, ranges[i].end);
            files[sieve->sorted_count++].file = (uint16_t)i;
        }
    }
    if (!value_is_finite(sieve->frame.start))
        sieve->frame = (struct range){0};
    fit_frame(sieve);
    for (size_t i = 0; i < sieve->sorted_count; i++)
        files[i].keys = keys_of(sieve, ranges[files[i].file]);
    fill(sieve, files);
    sieve_finish(arena, sieve);
    arena_free(scratch);
    return sieve;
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

static size_t first_block_reaching(const struct sieve *sieve, uint64_t key)
{
    size_t first = 0, past = howmany(sieve->sorted_count, BLOCK_FILES);

    while (first < past) {
        size_t middle = (first + past) / 2;

        if (sieve->blocks[middle].reach >= key)
            past = middle;
        else
            first = middle + 1;
    }
    return first;
}

static void match_keys(const struct sieve *sieve, const struct key_range *ranges, size_t count,
                       struct file_set *found)
{
    for (size_t first = first_block_reaching(sieve, ranges[0].low) * BLOCK_FILES;
         first < sieve->sorted_count; first += BLOCK_FILES) {
        struct key_range keys = sieve->blocks[first / BLOCK_FILES].keys;

        if (keys.low > ranges[count - 1].high)
            return;
        if (!meets(keys, ranges, count))
            continue;
        for (size_t i = first; i < MIN(first + BLOCK_FILES, sieve->sorted_count); i++) {
            keys = keys_at(keys.low + (i > first ? expand(sieve->steps[i]) : 0), sieve->widths[i]);
            if (meets(keys, ranges, count))
                file_set_add(found, sieve->files[i]);
        }
    }
}

void sieve_match(const struct sieve *sieve, const struct predicate *test, struct file_set *found)
{
    const struct range *ranges = test->values.ranges;
    size_t first = range_set_search(test->values, sieve->extent.start), past = first;
    bool takes_nan = range_set_overlaps(test->values, stats_nan_range());

    while (past < test->values.count && value_compare(ranges[past].start, sieve->extent.end) < 0)
        past++;
    if (past > first) {
        struct key_range *keys = or_abort(calloc(past - first, sizeof(*keys)));

        for (size_t i = first; i < past; i++)
            keys[i - first] = keys_of(sieve, ranges[i]);
        match_keys(sieve, keys, past - first, found);
        free(keys);
    }
    for (size_t i = 0; i < howmany(sieve->count, SEGMENT_FILES); i++) {
        if (test->nulls)
            file_set_unite(&found[i], &sieve->nulls[i]);
        if (takes_nan)
            file_set_unite(&found[i], &sieve->nans[i]);
    }
}
