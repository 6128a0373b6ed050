#include "parquet/chunk_bounds.h"

#include "base/text.h"
#include "parquet/bound.h"
#include "parquet/page.h"

void chunk_bounds_begin(struct chunk_bounds *bounds, const struct leaf *leaf)
{
    *bounds = (struct chunk_bounds){.leaf = leaf, .min = bounds->min, .max = bounds->max};
}

static bool is_float(const struct leaf *leaf)
{
    return type_family(leaf->field->type) == FAMILY_FLOAT;
}

/* Keeps `found` if it lies beyond the kept bound, on the side that `sign` names. */
static void widen(struct chunk_bounds *bounds, struct buf *kept, struct bytes found, int sign)
{
    struct value old, value;

    if (!bound_decode(bounds->leaf, found, &value)) {
        bounds->is_unbounded = true;
        return;
    }
    if (bounds->has_values && bound_decode(bounds->leaf, buf_bytes(kept), &old) &&
        sign * value_compare(value, old) <= 0)
        return;
    buf_truncate(kept, 0);
    buf_add(kept, (struct bytes){found.data, MIN(found.size, MAX_BOUND_BYTES + 1)});
}

/* These three find the least and the greatest of some values. */

static void scan_bytes(struct bytes values, size_t width, struct bytes *min, struct bytes *max)
{
    for (struct bytes next; plain_take(&values, width, &next);) {
        if (!min->data || bytes_compare(next, *min) < 0)
            *min = next;
        if (!max->data || bytes_compare(next, *max) > 0)
            *max = next;
    }
}

/* Flipping the sign bit makes signed numbers sort as unsigned ones. */
static void scan_integers(struct bytes values, size_t width, bool is_signed, struct bytes *min,
                          struct bytes *max)
{
    uint64_t sign = (uint64_t)is_signed << (8 * width - 1), least = UINT64_MAX, greatest = 0;
    const uint8_t *low = values.data, *high = values.data;

    for (const uint8_t *next = values.data; next < values.data + values.size; next += width) {
        uint64_t key = 0;

        if (width == sizeof(uint32_t))
            memcpy(&key, next, sizeof(uint32_t));
        else
            memcpy(&key, next, sizeof(uint64_t));
        key ^= sign;
        low = key < least ? next : low;
        high = key > greatest ? next : high;
        least = MIN(least, key);
        greatest = MAX(greatest, key);
    }
    *min = (struct bytes){low, width};
    *max = (struct bytes){high, width};
}

/* For any type, but slowly. It leaves the two unset if no value has a place in the order. */
static void scan_values(struct chunk_bounds *bounds, struct bytes values, size_t width,
                        struct bytes *min, struct bytes *max)
{
    struct value value;
    int128 least = ORDINAL_MAX, greatest = -ORDINAL_MAX;

    for (struct bytes next; plain_take(&values, width, &next);) {
        if (!bound_decode(bounds->leaf, next, &value)) {
            bounds->nans += is_float(bounds->leaf);
            bounds->is_unbounded |= !is_float(bounds->leaf);
            continue;
        }
        if (value.ordinal < least) {
            least = value.ordinal;
            *min = next;
        }
        if (value.ordinal > greatest) {
            greatest = value.ordinal;
            *max = next;
        }
    }
}

void chunk_bounds_add(struct chunk_bounds *bounds, struct bytes values)
{
    const struct leaf *leaf = bounds->leaf;
    enum physical_type physical = leaf->element->physical;
    size_t width = plain_width(leaf->element);
    struct bytes min = {0}, max = {0};

    if (values.size == 0)
        return;
    if (type_is_bytes(leaf->field->type))
        scan_bytes(values, width, &min, &max);
    else if (physical == PHYSICAL_INT32 || physical == PHYSICAL_INT64)
        scan_integers(values, width, type_min(leaf->field->type) < 0, &min, &max);
    else
        scan_values(bounds, values, width, &min, &max);
    if (!min.data)
        return;
    widen(bounds, &bounds->min, min, -1);
    widen(bounds, &bounds->max, max, 1);
    bounds->has_values = true;
}

/* The format wants a minimum of zero written as -0, and a maximum as +0. */
static struct bytes copy_bound(struct arena *arena, const struct leaf *leaf,
                               const struct buf *bound, uint8_t sign_of_zero)
{
    uint8_t *copy = arena_copy(arena, bound->data, bound->size);
    struct value value;

    if (is_float(leaf) && bound_decode(leaf, buf_bytes(bound), &value) &&
        value_to_double(value) == 0)
        copy[bound->size - 1] = sign_of_zero;
    return (struct bytes){copy, bound->size};
}

static struct bytes hex_of(struct arena *arena, const struct buf *bound)
{
    struct buf hex = {.arena = arena};

    buf_hex(&hex, buf_bytes(bound));
    return buf_bytes(&hex);
}

struct chunk_statistics chunk_bounds_end(const struct chunk_bounds *bounds, struct arena *arena,
                                         int64_t nulls)
{
    struct chunk_statistics stats = {.nulls = nulls,
                                     .nans = is_float(bounds->leaf) ? bounds->nans : -1};

    if (!bounds->has_values || bounds->is_unbounded)
        return stats;
    if (bounds->nans > 0 || MAX(bounds->min.size, bounds->max.size) > MAX_BOUND_BYTES) {
        stats.private_min = hex_of(arena, &bounds->min);
        stats.private_max = hex_of(arena, &bounds->max);
        return stats;
    }
    stats.has_min = stats.has_max = stats.max_is_exact = true;
    stats.min = copy_bound(arena, bounds->leaf, &bounds->min, 0x80);
    stats.max = copy_bound(arena, bounds->leaf, &bounds->max, 0);
    return stats;
}
