#include "expr/matcher_bloom.h"

#include <assert.h>

enum {
    LEAST_LISTED = 16,
    VALUES_PER_RANGE = 16, /* on average, or the list is one of ranges and gets no filter */
    BITS_PER_VALUE = 32
};

/* FNV-1a of the bytes, and a Fibonacci hash of that, whose high bits are the good ones. */
static uint64_t mix(uint64_t hash, const struct value *value)
{
    hash ^= (uint64_t)value->ordinal;
    for (size_t i = 0; i < value->bytes.size; i++)
        hash = (hash ^ value->bytes.data[i]) * UINT64_C(0x100000001b3);
    return hash * UINT64_C(0x9e3779b97f4a7c15);
}

bool bloom_may_list(const struct bloom_filter *bloom, const struct cell *row)
{
    uint64_t hash = 0;

    for (size_t i = 0; i < bloom->width; i++) {
        const struct cell *cell = &row[bloom->cells[i]];

        if (cell->is_null)
            return true;
        hash = mix(hash, &cell->value);
    }
    hash >>= bloom->shift;
    return bloom->bits[hash / NBBY] & 1U << hash % NBBY;
}

static void set_bit(struct bloom_filter *bloom, uint64_t hash)
{
    hash >>= bloom->shift;
    bloom->bits[hash / NBBY] |= (uint8_t)(1U << hash % NBBY);
}

/* Gives an empty filter of this shape, with a power of two of bits. */
static struct bloom_filter *allocate(struct arena *arena, struct bloom_filter shape, size_t listed)
{
    size_t bits = 1;

    for (shape.shift = 64; bits < BITS_PER_VALUE * listed; bits *= 2)
        shape.shift--;
    shape.bits = arena_alloc(arena, howmany(bits, NBBY));
    return arena_copy(arena, &shape, sizeof(shape));
}

/* How many values a range holds, or more than `limit`. */
static size_t count_values(struct range range, size_t limit)
{
    if (range_is_one(range))
        return 1;
    if (!value_is_finite(range.start) || !value_is_finite(range.end) || range.end.bytes.size)
        return limit + 1;
    return (size_t)MIN((uint128)range.end.ordinal - (uint128)range.start.ordinal, limit + 1);
}

const struct bloom_filter *bloom_of_test(struct arena *arena, const struct condition *test)
{
    struct range_set listed = test->values;
    size_t total = 0, limit = VALUES_PER_RANGE * listed.count;

    assert(test->kind == CONDITION_WITHIN);
    if (listed.count < LEAST_LISTED)
        return NULL;

    bool is_negated = !value_is_finite(listed.ranges[0].start); /* as NOT IN is */
    if (is_negated)
        listed = range_set_complement(arena, listed);
    for (size_t i = 0; i < listed.count && total <= limit; i++)
        total += count_values(listed.ranges[i], limit);
    if (total > limit)
        return NULL;

    struct bloom_filter *bloom = allocate(
        arena,
        (struct bloom_filter){.cells = {test->cell}, .width = 1, .unlisted_pass = is_negated},
        total);
    for (size_t i = 0; i < listed.count; i++) {
        struct value value = listed.ranges[i].start;

        for (size_t left = count_values(listed.ranges[i], limit); left--; value.ordinal++)
            set_bit(bloom, mix(0, &value));
    }
    return bloom;
}

/* Whether each term can decide only the rows that have one value in the cell. */
static bool is_key(const struct condition *junction, size_t cell)
{
    bool is_any = junction->kind == CONDITION_ANY;

    for (size_t i = 0; i < junction->count; i++)
        if (!range_is_one(term_bounds(&junction->terms[i], is_any, cell).values))
            return false;
    return true;
}

const struct bloom_filter *bloom_of_junction(struct arena *arena, const struct condition *junction)
{
    bool is_any = junction->kind == CONDITION_ANY;
    struct bloom_filter shape = {.unlisted_pass = !is_any};
    size_t count;

    assert(junction->kind != CONDITION_WITHIN);
    if (junction->count < LEAST_LISTED)
        return NULL;

    const struct condition *parts = term_parts(junction->terms, is_any, &count);
    for (size_t i = 0; i < MIN(count, BLOOM_MAX_CELLS); i++)
        if (parts[i].kind == CONDITION_WITHIN && is_key(junction, parts[i].cell))
            shape.cells[shape.width++] = parts[i].cell;
    if (shape.width == 0)
        return NULL;

    struct bloom_filter *bloom = allocate(arena, shape, junction->count);
    for (size_t i = 0; i < junction->count; i++) {
        uint64_t hash = 0;

        for (size_t j = 0; j < shape.width; j++) {
            struct term_bounds bounds = term_bounds(&junction->terms[i], is_any, shape.cells[j]);

            hash = mix(hash, &bounds.values.start);
        }
        set_bit(bloom, hash);
    }
    return bloom;
}
