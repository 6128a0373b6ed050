#include "stats/zone_map.h"

#include <assert.h>
#include <stdlib.h>

#include "stats/small_float.h"
#include "stats/stats.h"

enum { BLOCK_FILES = 32 };

static struct key_range keys_at(uint64_t low, uint16_t width)
{
    return (struct key_range){low, low + MIN(small_float_value(width), UINT64_MAX - low)};
}

static void widen(struct range *range, struct value value)
{
    if (value_compare(value, range->start) < 0)
        range->start = value;
    if (value_compare(value, range->end) > 0)
        range->end = value;
}

static void add_bound(struct zone_map *zone_map, struct value bound)
{
    widen(&zone_map->extent, bound);
    if (value_is_finite(bound))
        widen(&zone_map->scale.frame, bound);
}

static void copy_bounds(struct arena *arena, struct range *range)
{
    range->start.bytes = bytes_copy(arena, range->start.bytes);
    range->end.bytes = bytes_copy(arena, range->end.bytes);
}

void zone_map_allocate(struct arena *arena, struct zone_map *zone_map)
{
    size_t segments = howmany(zone_map->count, SEGMENT_FILES);

    assert(zone_map->sorted_count <= zone_map->count && zone_map->count <= GROUP_FILES);
    zone_map->nulls = ARENA_ARRAY(arena, struct file_bitmap, segments);
    zone_map->nans = ARENA_ARRAY(arena, struct file_bitmap, segments);
    zone_map->files = ARENA_ARRAY(arena, uint16_t, 3 * zone_map->sorted_count);
    zone_map->steps = zone_map->files + zone_map->sorted_count;
    zone_map->widths = zone_map->steps + zone_map->sorted_count;
}

void zone_map_finish(struct arena *arena, struct zone_map *zone_map)
{
    uint64_t low = 0, highest = 0;

    key_scale_fit(&zone_map->scale);
    copy_bounds(arena, &zone_map->extent);
    copy_bounds(arena, &zone_map->scale.frame);
    zone_map->blocks =
        ARENA_ARRAY(arena, struct zone_map_block, howmany(zone_map->sorted_count, BLOCK_FILES));
    for (size_t first = 0; first < zone_map->sorted_count; first += BLOCK_FILES) {
        struct key_range keys = {.low = low + small_float_value(zone_map->steps[first])};

        for (size_t i = first; i < MIN(first + BLOCK_FILES, zone_map->sorted_count); i++) {
            low += small_float_value(zone_map->steps[i]);
            keys.high = MAX(keys.high, keys_at(low, zone_map->widths[i]).high);
        }
        highest = MAX(highest, keys.high);
        zone_map->blocks[first / BLOCK_FILES] = (struct zone_map_block){keys, highest};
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

/* Each step starts from the rounded low key of the file before, so that errors do not add up. */
static void sort_and_encode(struct zone_map *zone_map, struct sorted_file *files)
{
    uint64_t low = 0;

    qsort(files, zone_map->sorted_count, sizeof(*files), compare_lows);
    for (size_t i = 0; i < zone_map->sorted_count; i++) {
        zone_map->files[i] = files[i].file;
        zone_map->steps[i] = small_float_round_down(files[i].keys.low - low);
        low += small_float_value(zone_map->steps[i]);
        zone_map->widths[i] = small_float_round_up(MAX(files[i].keys.high, low) - low);
    }
}

const struct zone_map *zone_map_build(struct arena *arena, const struct column *column,
                                      const struct bytes *packed, size_t count)
{
    struct zone_map *zone_map = ARENA_NEW(arena, struct zone_map);
    struct arena *scratch = arena_new();
    struct range *ranges = ARENA_ARRAY(scratch, struct range, count);
    struct sorted_file *files = ARENA_ARRAY(scratch, struct sorted_file, count);

    /* The ranges start inside out, so that the first bound sets both of their ends. */
    *zone_map = (struct zone_map){
        .count = count,
        .extent = {VALUE_TOP, VALUE_BOTTOM},
        .scale = {.frame = {VALUE_TOP, VALUE_BOTTOM}, .is_bytes = type_is_bytes(column->type)},
        .sorted_count = count, /* makes room for all, until they have been counted */
    };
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
            add_bound(zone_map, ranges[i].start);
            add_bound(zone_map, ranges[i].end);
            files[zone_map->sorted_count++].file = (uint16_t)i;
        }
    }
    if (!value_is_finite(zone_map->scale.frame.start))
        zone_map->scale.frame = (struct range){0};
    key_scale_fit(&zone_map->scale);
    for (size_t i = 0; i < zone_map->sorted_count; i++)
        files[i].keys = key_scale_range(&zone_map->scale, ranges[files[i].file]);
    sort_and_encode(zone_map, files);
    zone_map_finish(arena, zone_map);
    arena_free(scratch);
    return zone_map;
}

/* Whether `keys` overlaps any of the ranges, which are in order. */
static bool overlaps_any(struct key_range keys, const struct key_range *ranges, size_t count)
{
    size_t first = 0, end = count;

    while (first < end) {
        size_t middle = (first + end) / 2;

        if (ranges[middle].high >= keys.low)
            end = middle;
        else
            first = middle + 1;
    }
    return first < count && ranges[first].low <= keys.high;
}

/* No file in a block before this one has a key as high as `key`. */
static size_t first_block_to_search(const struct zone_map *zone_map, uint64_t key)
{
    size_t first = 0, end = howmany(zone_map->sorted_count, BLOCK_FILES);

    while (first < end) {
        size_t middle = (first + end) / 2;

        if (zone_map->blocks[middle].highest_so_far >= key)
            end = middle;
        else
            first = middle + 1;
    }
    return first;
}

static void match_keys(const struct zone_map *zone_map, const struct key_range *ranges,
                       size_t count, struct file_bitmap *found)
{
    for (size_t first = first_block_to_search(zone_map, ranges[0].low) * BLOCK_FILES;
         first < zone_map->sorted_count; first += BLOCK_FILES) {
        struct key_range keys = zone_map->blocks[first / BLOCK_FILES].keys;

        if (keys.low > ranges[count - 1].high)
            return;
        if (!overlaps_any(keys, ranges, count))
            continue;
        for (size_t i = first; i < MIN(first + BLOCK_FILES, zone_map->sorted_count); i++) {
            if (i > first) /* the block's low key is that of its first file */
                keys.low += small_float_value(zone_map->steps[i]);
            keys = keys_at(keys.low, zone_map->widths[i]);
            if (overlaps_any(keys, ranges, count))
                file_bitmap_add(found, zone_map->files[i]);
        }
    }
}

void zone_map_match(const struct zone_map *zone_map, const struct predicate *test,
                    struct file_bitmap *found)
{
    const struct range *ranges = test->values.ranges;
    size_t first = range_set_search(test->values, zone_map->extent.start), end = first;
    bool takes_nan = range_set_overlaps(test->values, stats_nan_range());

    assert(test->kind == PREDICATE_WITHIN);
    /* Only the test's ranges that overlap the extent can match a sorted file. */
    while (end < test->values.count && value_compare(ranges[end].start, zone_map->extent.end) < 0)
        end++;
    if (end > first) {
        struct key_range *keys = or_abort(calloc(end - first, sizeof(*keys)));

        for (size_t i = first; i < end; i++)
            keys[i - first] = key_scale_range(&zone_map->scale, ranges[i]);
        match_keys(zone_map, keys, end - first, found);
        free(keys);
    }
    for (size_t i = 0; i < howmany(zone_map->count, SEGMENT_FILES); i++) {
        if (test->nulls)
            file_bitmap_unite(&found[i], &zone_map->nulls[i]);
        if (takes_nan)
            file_bitmap_unite(&found[i], &zone_map->nans[i]);
    }
}
