#include "stats/zone_map_form.h"

#include <endian.h>
#include <zstd.h>

static void add_value(struct buf *out, struct value value)
{
    buf_zigzag(out, value.ordinal);
    buf_sized(out, value.bytes);
}

static void add_compressed(struct buf *out, const void *data, size_t size)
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

static void add_bitmaps(struct buf *out, const struct file_bitmap *bitmaps, size_t count)
{
    uint64_t *words = ARENA_ARRAY(out->arena, uint64_t, count);

    for (size_t i = 0; i < count; i++)
        words[i] = htole64(bitmaps[i / SEGMENT_WORDS].words[i % SEGMENT_WORDS]);
    add_compressed(out, words, count * sizeof(*words));
}

/* The high bytes are far more alike than the low ones, so they compress better apart. */
static void add_numbers(struct buf *out, const uint16_t *numbers, size_t count, bool as_deltas)
{
    uint8_t *low = arena_alloc(out->arena, count), *high = arena_alloc(out->arena, count);

    for (size_t i = 0; i < count; i++) {
        uint16_t base = as_deltas && i > 0 ? numbers[i - 1] : 0;
        uint16_t number = (uint16_t)(numbers[i] - base);

        low[i] = (uint8_t)number;
        high[i] = (uint8_t)(number >> 8);
    }
    add_compressed(out, low, count);
    add_compressed(out, high, count);
}

struct bytes zone_map_write(struct arena *arena, const struct zone_map *zone_map)
{
    struct buf out = {.arena = arena};

    buf_varint(&out, zone_map->count);
    buf_varint(&out, zone_map->sorted_count);
    buf_varint(&out, zone_map->scale.is_bytes);
    add_value(&out, zone_map->extent.start);
    add_value(&out, zone_map->extent.end);
    add_value(&out, zone_map->scale.frame.start);
    add_value(&out, zone_map->scale.frame.end);
    add_bitmaps(&out, zone_map->nulls, word_count(zone_map));
    add_bitmaps(&out, zone_map->nans, word_count(zone_map));
    add_numbers(&out, zone_map->files, zone_map->sorted_count, true);
    add_numbers(&out, zone_map->steps, zone_map->sorted_count, false);
    add_numbers(&out, zone_map->widths, zone_map->sorted_count, false);
    return buf_bytes(&out);
}

static bool take_value(struct bytes *stored, struct value *value)
{
    return bytes_take_zigzag(stored, &value->ordinal) && bytes_take_sized(stored, &value->bytes);
}

static bool take_range(struct bytes *stored, struct range *range)
{
    return take_value(stored, &range->start) && take_value(stored, &range->end);
}

static bool take_compressed(struct bytes *stored, void *data, size_t size)
{
    struct bytes frame;

    return bytes_take_sized(stored, &frame) &&
           ZSTD_decompress(data, size, frame.data, frame.size) == size;
}

static bool take_bitmaps(struct bytes *stored, struct file_bitmap *bitmaps, size_t count)
{
    if (!take_compressed(stored, bitmaps, count * sizeof(uint64_t)))
        return false;
    for (size_t i = 0; i < count; i++) {
        uint64_t *word = &bitmaps[i / SEGMENT_WORDS].words[i % SEGMENT_WORDS];

        *word = le64toh(*word);
    }
    return true;
}

static bool take_numbers(struct bytes *stored, uint16_t *numbers, size_t count)
{
    uint8_t low[GROUP_FILES], high[GROUP_FILES];

    if (!take_compressed(stored, low, count) || !take_compressed(stored, high, count))
        return false;
    for (size_t i = 0; i < count; i++)
        numbers[i] = (uint16_t)(high[i] << 8 | low[i]);
    return true;
}

/* The files' indexes are stored as differences. False if one is out of range. */
static bool undo_deltas(struct zone_map *zone_map)
{
    uint16_t file = 0;

    for (size_t i = 0; i < zone_map->sorted_count; i++) {
        file = (uint16_t)(file + zone_map->files[i]);
        zone_map->files[i] = file;
        if (file >= zone_map->count)
            return false;
    }
    return true;
}

static bool take_head(struct bytes *stored, struct zone_map *zone_map)
{
    uint128 count, sorted_count, is_bytes;

    if (!bytes_take_varint(stored, &count) || count > GROUP_FILES)
        return false;
    if (!bytes_take_varint(stored, &sorted_count) || sorted_count > count)
        return false;
    if (!bytes_take_varint(stored, &is_bytes))
        return false;
    zone_map->count = (size_t)count;
    zone_map->sorted_count = (size_t)sorted_count;
    zone_map->scale.is_bytes = is_bytes;
    return take_range(stored, &zone_map->extent) && take_range(stored, &zone_map->scale.frame);
}

static bool take_arrays(struct bytes *stored, struct zone_map *zone_map)
{
    size_t words = word_count(zone_map), count = zone_map->sorted_count;

    if (!take_bitmaps(stored, zone_map->nulls, words) ||
        !take_bitmaps(stored, zone_map->nans, words))
        return false;
    if (!take_numbers(stored, zone_map->files, count) || !undo_deltas(zone_map))
        return false;
    return take_numbers(stored, zone_map->steps, count) &&
           take_numbers(stored, zone_map->widths, count);
}

const struct zone_map *zone_map_read(struct arena *arena, struct bytes stored)
{
    struct zone_map *zone_map = ARENA_NEW(arena, struct zone_map);

    if (!take_head(&stored, zone_map))
        return NULL;
    zone_map_allocate(arena, zone_map);
    if (!take_arrays(&stored, zone_map))
        return NULL;
    zone_map_finish(arena, zone_map);
    return zone_map;
}
