/*
 * A zone map as it is stored. Add to this form, and never change it:
 *
 *     varints: count, sorted_count, is_bytes
 *     the extent's and the frame's ends, each a zigzag ordinal, a varint size and its bytes
 *     eight zstd frames, each after its varint size: the bits of nulls and of NaNs, and then the
 *     low and the high bytes of the files (each less the one before), the steps and the widths
 */
#include "stats/zone_map.h"

#include <endian.h>
#include <zstd.h>

static void add_value(struct buf *out, struct value value)
{
    buf_zigzag(out, value.ordinal);
    buf_sized(out, value.bytes);
}

static void add_frame(struct buf *out, const void *data, size_t size)
{
    size_t room = ZSTD_compressBound(size);
    uint8_t *frame = arena_alloc(out->arena, room);

    size = ZSTD_compress(frame, room, data, size, ZSTD_CLEVEL_DEFAULT);
    or_abort(ZSTD_isError(size) ? NULL : frame);
    buf_sized(out, (struct bytes){frame, size});
}

static size_t word_count(const struct zone_map *zone_map)
{
    return howmany(zone_map->count, SEGMENT_FILES) * SEGMENT_WORDS;
}

static void add_sets(struct buf *out, const struct file_bitmap *sets, size_t count)
{
    uint64_t *words = ARENA_ARRAY(out->arena, uint64_t, count);

    for (size_t i = 0; i < count; i++)
        words[i] = htole64(sets[i / SEGMENT_WORDS].words[i % SEGMENT_WORDS]);
    add_frame(out, words, count * sizeof(*words));
}

/* Apart, since the high bytes are far more alike than the low. */
static void add_numbers(struct buf *out, const uint16_t *numbers, size_t count, bool as_changes)
{
    uint8_t *low = arena_alloc(out->arena, count), *high = arena_alloc(out->arena, count);

    for (size_t i = 0; i < count; i++) {
        uint16_t number = (uint16_t)(numbers[i] - (as_changes && i ? numbers[i - 1] : 0));

        low[i] = (uint8_t)number;
        high[i] = (uint8_t)(number >> 8);
    }
    add_frame(out, low, count);
    add_frame(out, high, count);
}

struct bytes zone_map_write(struct arena *arena, const struct zone_map *zone_map)
{
    struct buf out = {.arena = arena};

    buf_varint(&out, zone_map->count);
    buf_varint(&out, zone_map->sorted_count);
    buf_varint(&out, zone_map->is_bytes);
    add_value(&out, zone_map->extent.start);
    add_value(&out, zone_map->extent.end);
    add_value(&out, zone_map->frame.start);
    add_value(&out, zone_map->frame.end);
    add_sets(&out, zone_map->nulls, word_count(zone_map));
    add_sets(&out, zone_map->nans, word_count(zone_map));
    add_numbers(&out, zone_map->files, zone_map->sorted_count, true);
    add_numbers(&out, zone_map->steps, zone_map->sorted_count, false);
    add_numbers(&out, zone_map->widths, zone_map->sorted_count, false);
    return buf_bytes(&out);
}

static bool take_range(struct bytes *stored, struct range *range)
{
    return bytes_take_zigzag(stored, &range->start.ordinal) &&
           bytes_take_sized(stored, &range->start.bytes) &&
           bytes_take_zigzag(stored, &range->end.ordinal) &&
           bytes_take_sized(stored, &range->end.bytes);
}

static bool take_frame(struct bytes *stored, void *data, size_t size)
{
    struct bytes frame;

    return bytes_take_sized(stored, &frame) &&
           ZSTD_decompress(data, size, frame.data, frame.size) == size;
}

static bool take_sets(struct bytes *stored, struct file_bitmap *sets, size_t count)
{
    if (!take_frame(stored, sets, count * sizeof(uint64_t)))
        return false;
    for (size_t i = 0; i < count; i++) {
        uint64_t *word = &sets[i / SEGMENT_WORDS].words[i % SEGMENT_WORDS];

        *word = le64toh(*word);
    }
    return true;
}

static bool take_numbers(struct bytes *stored, uint16_t *numbers, size_t count)
{
    uint8_t low[GROUP_FILES], high[GROUP_FILES];

    if (!take_frame(stored, low, count) || !take_frame(stored, high, count))
        return false;
    for (size_t i = 0; i < count; i++)
        numbers[i] = (uint16_t)(high[i] << 8 | low[i]);
    return true;
}

static bool sum_files(struct zone_map *zone_map)
{
    uint16_t file = 0;

    for (size_t i = 0; i < zone_map->sorted_count; i++) {
        zone_map->files[i] = file = (uint16_t)(file + zone_map->files[i]);
        if (file >= zone_map->count)
            return false;
    }
    return true;
}

const struct zone_map *zone_map_read(struct arena *arena, struct bytes stored)
{
    struct zone_map *zone_map = ARENA_NEW(arena, struct zone_map);
    uint128 count, sorted_count, is_bytes;

    if (!bytes_take_varint(&stored, &count) || !bytes_take_varint(&stored, &sorted_count) ||
        !bytes_take_varint(&stored, &is_bytes) || count > GROUP_FILES || sorted_count > count ||
        !take_range(&stored, &zone_map->extent) || !take_range(&stored, &zone_map->frame))
        return NULL;
    zone_map->count = (size_t)count;
    zone_map->sorted_count = (size_t)sorted_count;
    zone_map->is_bytes = is_bytes;
    zone_map_allocate(arena, zone_map);
    if (!take_sets(&stored, zone_map->nulls, word_count(zone_map)) ||
        !take_sets(&stored, zone_map->nans, word_count(zone_map)) ||
        !take_numbers(&stored, zone_map->files, zone_map->sorted_count) || !sum_files(zone_map) ||
        !take_numbers(&stored, zone_map->steps, zone_map->sorted_count) ||
        !take_numbers(&stored, zone_map->widths, zone_map->sorted_count))
        return NULL;
    zone_map_finish(arena, zone_map);
    return zone_map;
}
