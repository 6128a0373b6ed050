#include "stats/key_scale.h"

static uint128 distance_into_frame(const struct key_scale *scale, struct value value)
{
    return (uint128)value.ordinal - (uint128)scale->frame.start.ordinal;
}

void key_scale_fit(struct key_scale *scale)
{
    struct bytes start = scale->frame.start.bytes, end = scale->frame.end.bytes;
    uint128 width = distance_into_frame(scale, scale->frame.end);

    scale->shift = 0;
    while (width >> scale->shift > UINT64_MAX)
        scale->shift++;
    scale->prefix_size = 0;
    while (scale->prefix_size < MIN(start.size, end.size) &&
           start.data[scale->prefix_size] == end.data[scale->prefix_size])
        scale->prefix_size++;
}

static uint64_t key_of(const struct key_scale *scale, struct value value)
{
    uint64_t key = 0;

    if (value_compare(value, scale->frame.start) < 0)
        return 0;
    if (value_compare(value, scale->frame.end) > 0)
        return UINT64_MAX;
    if (!scale->is_bytes)
        return (uint64_t)(distance_into_frame(scale, value) >> scale->shift);
    /* The key is the eight bytes after the prefix, padded with zeros. */
    for (size_t i = scale->prefix_size; i < scale->prefix_size + sizeof(key); i++)
        key = key << 8 | (i < value.bytes.size ? value.bytes.data[i] : 0);
    return key;
}

struct key_range key_scale_range(const struct key_scale *scale, struct range range)
{
    /* A range is without its end. A number has a last value before that, but bytes have none. */
    if (!scale->is_bytes)
        range.end.ordinal--;
    return (struct key_range){key_of(scale, range.start), key_of(scale, range.end)};
}
