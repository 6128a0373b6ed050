#include "expr/matcher.h"

#include <assert.h>
#include <string.h>

#include "expr/matcher_bloom.h"
#include "expr/matcher_index.h"

struct matcher {
    struct condition root;
};

void matcher_write_junction(struct buf *out, enum condition_kind kind, size_t count)
{
    assert(kind == CONDITION_ALL || kind == CONDITION_ANY);
    buf_varint(out, kind);
    buf_varint(out, count);
}

/*
 * Writes either end of a range as its difference from the end before it, which is usually small.
 * The difference of the ordinals comes first. Then comes 0 for a value without bytes, or else one
 * more than the length of the prefix that the two share, and the bytes after that prefix.
 */
static void write_end(struct buf *out, struct value value, struct value before)
{
    size_t shared = 0;

    while (shared < MIN(value.bytes.size, before.bytes.size) &&
           value.bytes.data[shared] == before.bytes.data[shared])
        shared++;
    buf_varint(out, (uint128)value.ordinal - (uint128)before.ordinal);
    buf_varint(out, value.bytes.size ? shared + 1 : 0);
    if (value.bytes.size)
        buf_sized(out, bytes_skip(value.bytes, shared));
}

void matcher_write_test(struct buf *out, size_t cell, struct range_set values, bool nulls)
{
    buf_varint(out, CONDITION_WITHIN);
    buf_varint(out, cell);
    buf_varint(out, nulls);
    buf_varint(out, values.count);
    for (size_t i = 0; i < values.count; i++) {
        bool is_one = range_is_one(values.ranges[i]);

        write_end(out, values.ranges[i].start, i ? values.ranges[i - 1].end : (struct value){0});
        buf_varint(out, is_one);
        if (!is_one)
            write_end(out, values.ranges[i].end, values.ranges[i].start);
    }
}

struct decoder {
    struct arena *arena;
    struct bytes rest;
    size_t width;
};

/* Takes a varint, and refuses one that is not less than the limit. */
static bool take_below(struct decoder *decoder, size_t limit, size_t *number)
{
    uint128 taken = 0;
    bool ok = bytes_take_varint(&decoder->rest, &taken) && taken < limit;

    *number = (size_t)taken;
    return ok;
}

static bool read_end(struct decoder *decoder, struct value before, struct value *value)
{
    struct bytes tail;
    uint128 difference;
    size_t prefix_code;

    if (!bytes_take_varint(&decoder->rest, &difference))
        return false;
    if (!take_below(decoder, before.bytes.size + 2, &prefix_code))
        return false;
    value->ordinal = (int128)((uint128)before.ordinal + difference);
    if (prefix_code == 0)
        return true;
    if (!bytes_take_sized(&decoder->rest, &tail))
        return false;

    size_t shared = prefix_code - 1;
    uint8_t *bytes = arena_alloc(decoder->arena, shared + tail.size);
    if (before.bytes.data)
        memcpy(bytes, before.bytes.data, shared);
    memcpy(bytes + shared, tail.data, tail.size);
    value->bytes = (struct bytes){bytes, shared + tail.size};
    return true;
}

static bool read_range(struct decoder *decoder, struct value before, struct range *range)
{
    size_t is_one;

    if (!read_end(decoder, before, &range->start) || !take_below(decoder, 2, &is_one))
        return false;
    if (!is_one || !value_is_finite(range->start))
        return read_end(decoder, range->start, &range->end);
    *range = range_of_one(decoder->arena, range->start);
    return true;
}

static bool read_test(struct decoder *decoder, struct condition *test)
{
    struct value before = {0};
    size_t nulls;

    if (!take_below(decoder, decoder->width, &test->cell))
        return false;
    if (!take_below(decoder, 2, &nulls))
        return false;
    if (!take_below(decoder, decoder->rest.size, &test->values.count))
        return false;
    test->nulls = nulls;
    test->values.ranges = ARENA_ARRAY(decoder->arena, struct range, test->values.count);
    for (size_t i = 0; i < test->values.count; i++) {
        if (!read_range(decoder, before, &test->values.ranges[i]))
            return false;
        before = test->values.ranges[i].end;
    }
    test->bloom = bloom_of_test(decoder->arena, test);
    return true;
}

static bool read_condition(struct decoder *decoder, struct condition *condition)
{
    size_t kind;

    if (!take_below(decoder, CONDITION_WITHIN + 1, &kind))
        return false;
    condition->kind = (enum condition_kind)kind;
    if (kind == CONDITION_WITHIN)
        return read_test(decoder, condition);
    if (!take_below(decoder, decoder->rest.size, &condition->count))
        return false;
    condition->terms = ARENA_ARRAY(decoder->arena, struct condition, condition->count);
    for (size_t i = 0; i < condition->count; i++)
        if (!read_condition(decoder, &condition->terms[i]))
            return false;
    condition->bloom = bloom_of_junction(decoder->arena, condition);
    condition->index = index_of_junction(decoder->arena, condition);
    return true;
}

const struct matcher *matcher_read(struct arena *arena, struct bytes written, size_t width)
{
    struct matcher *matcher = ARENA_NEW(arena, struct matcher);
    struct decoder decoder = {arena, written, width};

    if (!read_condition(&decoder, &matcher->root) || decoder.rest.size > 0)
        return NULL;
    return matcher;
}

static bool condition_holds(const struct condition *condition, const struct cell *row);

/* Whether some term under the node comes out as `decisive`: true in an ANY, false in an ALL. */
static bool any_decides(const struct index_node *node, bool decisive, const struct cell *row)
{
    while (node && node->count == 0) {
        const struct cell *cell = &row[node->cell];

        if (node->spanning && any_decides(node->spanning, decisive, row))
            return true;
        if (cell->is_null) {
            if (!node->takes_nulls)
                return false;
            return any_decides(node->below, decisive, row) ||
                   any_decides(node->above, decisive, row);
        }
        node = value_compare(cell->value, node->pivot) < 0 ? node->below : node->above;
    }
    for (size_t i = 0; node && i < node->count; i++)
        if (condition_holds(&node->terms[i], row) == decisive)
            return true;
    return false;
}

static bool condition_holds(const struct condition *condition, const struct cell *row)
{
    if (condition->bloom && !bloom_may_list(condition->bloom, row))
        return condition->bloom->unlisted_pass;
    if (condition->kind == CONDITION_ANY)
        return any_decides(condition->index, true, row);
    if (condition->kind == CONDITION_ALL)
        return !any_decides(condition->index, false, row);

    const struct cell *cell = &row[condition->cell];
    if (cell->is_null)
        return condition->nulls;
    return range_set_holds(condition->values, cell->value);
}

bool matcher_test(const struct matcher *matcher, const struct cell *row)
{
    return condition_holds(&matcher->root, row);
}
