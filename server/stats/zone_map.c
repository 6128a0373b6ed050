#include "stats/zone_map.h"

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

static uint64_t key_of(const struct zone_map *zone_map, struct value value)
{
    uint64_t key = 0;

    if (value_compare(value, zone_map->frame.start) < 0)
        return 0;
    if (value_compare(value, zone_map->frame.end) > 0)
        return UINT64_MAX;
    if (!zone_map->is_bytes)
        return (uint64_t)(((uint128)value.ordinal - (uint128)zone_map->frame.start.ordinal) >>
                          zone_map->shift);
    for (size_t i = zone_map->common; i < zone_map->common + sizeof(key); i++)
        key = key << 8 | (i < value.bytes.size ? value.bytes.data[i] : 0);
    return key;
}

static struct key_range keys_of(const struct zone_map *zone_map, struct range range)
{
    range.end.ordinal -= !zone_map->is_bytes; /* the last value, where there is such a thing */
    return (struct key_range){key_of(zone_map, range.start), key_of(zone_map, range.end)};
}

static void stretch(struct range *range, struct value value)
{
    if (value_compare(value, range->start) < 0)
        range->start = value;
    if (value_compare(value, range->end) > 0)
        range->end = value;
}

static void take_in(struct zone_map *zone_map, struct value bound)
{
    stretch(&zone_map->extent, bound);
    if (value_is_finite(bound))
        stretch(&zone_map->frame, bound);
}

static void keep(struct arena *arena, struct range *range)
{
    range->start.bytes = bytes_copy(arena, range->start.bytes);
    range->end.bytes = bytes_copy(arena, range->end.bytes);
}

static void fit_frame(struct zone_map *zone_map)
{
    struct bytes start = zone_map->frame.start.bytes, end = zone_map->frame.end.bytes;
    uint128 width = (uint128)zone_map->frame.end.ordinal - (uint128)zone_map->frame.start.ordinal;

    while (width >> zone_map->shift > UINT64_MAX)
        zone_map->shift++;
    while (zone_map->common < MIN(start.size, end.size) &&
           start.data[zone_map->common] == end.data[zone_map->common])
        zone_map->common++;
}

void zone_map_allocate(struct arena *arena, struct zone_map *zone_map)
{
    zone_map->nulls =
        ARENA_ARRAY(arena, struct file_bitmap, howmany(zone_map->count, SEGMENT_FILES));
    zone_map->nans =
        ARENA_ARRAY(arena, struct file_bitmap, howmany(zone_map->count, SEGMENT_FILES));
    zone_map->files = ARENA_ARRAY(arena, uint16_t, 3 * zone_map->sorted_count);
    zone_map->steps = zone_map->files + zone_map->sorted_count;
    zone_map->widths = zone_map->steps + zone_map->sorted_count;
}

void zone_map_finish(struct arena *arena, struct zone_map *zone_map)
{
    uint64_t low = 0, reach = 0;

    fit_frame(zone_map);
    keep(arena, &zone_map->extent);
    keep(arena, &zone_map->frame);
    zone_map->blocks =
        ARENA_ARRAY(arena, struct zone_map_block, howmany(zone_map->sorted_count, BLOCK_FILES));
    for (size_t first = 0; first < zone_map->sorted_count; first += BLOCK_FILES) {
        struct key_range keys = {low + expand(zone_map->steps[first])};

        for (size_t i = first; i < MIN(first + BLOCK_FILES, zone_map->sorted_count); i++) {
            low += expand(zone_map->steps[i]);
            keys.high = MAX(keys.high, keys_at(low, zone_map->widths[i]).high);
        }
        reach = MAX(reach, keys.high);
        zone_map->blocks[first / BLOCK_FILES] = (struct zone_map_block){keys, reach};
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
static void fill(struct zone_map *zone_map, struct sorted_file *files)
{
    uint64_t low = 0;

    qsort(files, zone_map->sorted_count, sizeof(*files), compare_lows);
    for (size_t i = 0; i < zone_map->sorted_count; i++) {
        zone_map->files[i] = files[i].file;
        zone_map->steps[i] = round_down(files[i].keys.low - low);
        low += expand(zone_map->steps[i]);
        zone_map->widths[i] = round_up(MAX(files[i].keys.high, low) - low);
    }
}

const struct zone_map *zone_map_build(struct arena *arena, const struct column *column,
                                      const struct bytes *packed, size_t count)
{
    struct zone_map *zone_map = ARENA_NEW(arena, struct zone_map);
    struct arena *scratch = arena_new();
    struct range *ranges = ARENA_ARRAY(scratch, struct range, count);
    struct sorted_file *files = ARENA_ARRAY(scratch, struct sorted_file, count);

    *zone_map = (struct zone_map){count, .extent = {VALUE_TOP, VALUE_BOTTOM},
                                  .frame = {VALUE_TOP, VALUE_BOTTOM},
                                  .is_bytes = type_is_bytes(column->type), .sorted_count = count};
    zone_map_allocate(arena, zone_map);
    zone_map->sorted_count = 0;
    for (size_t i = 0; i < count; i++) {
        struct column_stats stats =
            packed[i].data ? stats_find(packed[i], column->id) : (struct column_stats){0};

        if (stats.flags & STATS_NULLS)
            file_bitmap_add(zone_map->nulls, i);
        if (stats.flags & STATS_NANS)
            file_bitmap_add(zone_map->nans, i);
        if (stats.flags & STATS_VALUES) {
            ranges[i] = stats_range(scratch, stats);
            take_in(zone_map, ranges[i].start);
            take_in(zone_map, ranges[i].end);
            files[zone_map->sorted_count++].file = (uint16_t)i;
        }
    }
    if (!value_is_finite(zone_map->frame.start))
        zone_map->frame = (struct range){0};
    fit_frame(zone_map);
    for (size_t i = 0; i < zone_map->sorted_count; i++)
        files[i].keys = keys_of(zone_map, ranges[files[i].file]);
    fill(zone_map, files);
    zone_map_finish(arena, zone_map);
    arena_free(scratch);
    return zone_map;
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

static size_t first_block_reaching(const struct zone_map *zone_map, uint64_t key)
{
    size_t first = 0, past = howmany(zone_map->sorted_count, BLOCK_FILES);

    while (first < past) {
        size_t middle = (first + past) / 2;

        if (zone_map->blocks[middle].reach >= key)
            past = middle;
        else
            first = middle + 1;
    }
    return first;
}

static void match_keys(const struct zone_map *zone_map, const struct key_range *ranges,
                       size_t count, struct file_bitmap *found)
{
    for (size_t first = first_block_reaching(zone_map, ranges[0].low) * BLOCK_FILES;
         first < zone_map->sorted_count; first += BLOCK_FILES) {
        struct key_range keys = zone_map->blocks[first / BLOCK_FILES].keys;

        if (keys.low > ranges[count - 1].high)
            return;
        if (!meets(keys, ranges, count))
            continue;
        for (size_t i = first; i < MIN(first + BLOCK_FILES, zone_map->sorted_count); i++) {
            keys = keys_at(keys.low + (i > first ? expand(zone_map->steps[i]) : 0),
                           zone_map->widths[i]);
            if (meets(keys, ranges, count))
                file_bitmap_add(found, zone_map->files[i]);
        }
    }
}

void zone_map_match(const struct zone_map *zone_map, const struct predicate *test,
                    struct file_bitmap *found)
{
    const struct range *ranges = test->values.ranges;
    size_t first = range_set_search(test->values, zone_map->extent.start), past = first;
    bool takes_nan = range_set_overlaps(test->values, stats_nan_range());

    while (past < test->values.count && value_compare(ranges[past].start, zone_map->extent.end) < 0)
        past++;
    if (past > first) {
        struct key_range *keys = or_abort(calloc(past - first, sizeof(*keys)));

        for (size_t i = first; i < past; i++)
            keys[i - first] = keys_of(zone_map, ranges[i]);
        match_keys(zone_map, keys, past - first, found);
        free(keys);
    }
    for (size_t i = 0; i < howmany(zone_map->count, SEGMENT_FILES); i++) {
        if (test->nulls)
            file_bitmap_unite(&found[i], &zone_map->nulls[i]);
        if (takes_nan)
            file_bitmap_unite(&found[i], &zone_map->nans[i]);
    }
}
