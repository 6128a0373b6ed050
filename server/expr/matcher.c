#include "expr/condition.h"

#include <string.h>

void matcher_write_junction(struct buf *out, enum condition_kind kind, size_t count)
{
    buf_varint(out, kind);
    buf_varint(out, count);
}

/* An end is written as its difference from the one before, which is mostly small. */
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

struct reader {
    struct arena *arena;
    struct bytes rest;
    size_t width;
};

static bool take_below(struct reader *r, size_t limit, size_t *number)
{
    uint128 taken = 0;
    bool ok = bytes_take_varint(&r->rest, &taken) && taken < limit;

    *number = (size_t)taken;
    return ok;
}

static bool read_end(struct reader *r, struct value before, struct value *value)
{
    struct bytes tail;
    uint128 step;
    size_t shared;

    if (!bytes_take_varint(&r->rest, &step) || !take_below(r, before.bytes.size + 2, &shared))
        return false;
    value->ordinal = (int128)((uint128)before.ordinal + step);
    if (shared-- == 0)
        return true;
    if (!bytes_take_sized(&r->rest, &tail))
        return false;

    uint8_t *bytes = arena_alloc(r->arena, shared + tail.size);
    if (before.bytes.data)
        memcpy(bytes, before.bytes.data, shared);
    memcpy(bytes + shared, tail.data, tail.size);
    value->bytes = (struct bytes){bytes, shared + tail.size};
    return true;
}

static bool read_test(struct reader *r, struct matcher *test)
{
    struct value before = {0};
    size_t nulls;

    if (!take_below(r, r->width, &test->cell) || !take_below(r, 2, &nulls) ||
        !take_below(r, r->rest.size, &test->values.count))
        return false;
    test->nulls = nulls;
    test->values.ranges = ARENA_ARRAY(r->arena, struct range, test->values.count);
    for (size_t i = 0; i < test->values.count; i++) {
        struct range *range = &test->values.ranges[i];
        size_t is_one;

        if (!read_end(r, before, &range->start) || !take_below(r, 2, &is_one))
            return false;
        if (is_one && value_is_finite(range->start))
            *range = range_of_one(r->arena, range->start);
        else if (!read_end(r, range->start, &range->end))
            return false;
        before = range->end;
    }
    test->screen = screen_of_test(r->arena, test);
    return true;
}

static bool read_condition(struct reader *r, struct matcher *condition)
{
    size_t kind;

    if (!take_below(r, CONDITION_WITHIN + 1, &kind))
        return false;
    condition->kind = (enum condition_kind)kind;
    if (kind == CONDITION_WITHIN)
        return read_test(r, condition);
    if (!take_below(r, r->rest.size, &condition->count))
        return false;
    condition->terms = ARENA_ARRAY(r->arena, struct matcher, condition->count);
    for (size_t i = 0; i < condition->count; i++)
        if (!read_condition(r, &condition->terms[i]))
            return false;
    condition->screen = screen_of_junction(r->arena, condition);
    condition->index = matcher_index(r->arena, condition);
    return true;
}

const struct matcher *matcher_read(struct arena *arena, struct bytes written, size_t width)
{
    struct matcher *matcher = ARENA_NEW(arena, struct matcher);
    struct reader reader = {arena, written, width};

    return read_condition(&reader, matcher) && reader.rest.size == 0 ? matcher : NULL;
}

/* Whether a term under the branch comes out as `decisive`. */
static bool any_decides(const struct branch *branch, bool decisive, const struct cell *row)
{
    while (branch && !branch->count) {
        const struct cell *cell = &row[branch->cell];

        if (branch->rest && any_decides(branch->rest, decisive, row))
            return true;
        if (cell->is_null)
            return branch->takes_nulls && (any_decides(branch->below, decisive, row) ||
                                           any_decides(branch->from, decisive, row));
        branch = value_compare(cell->value, branch->pivot) < 0 ? branch->below : branch->from;
    }
    for (size_t i = 0; branch && i < branch->count; i++)
        if (matcher_test(&branch->terms[i], row) == decisive)
            return true;
    return false;
}

bool matcher_test(const struct matcher *matcher, const struct cell *row)
{
    if (matcher->screen && !screen_may_name(matcher->screen, row))
        return matcher->screen->others_pass;
    if (matcher->kind == CONDITION_ANY)
        return any_decides(matcher->index, true, row);
    if (matcher->kind == CONDITION_ALL)
        return !any_decides(matcher->index, false, row);

    const struct cell *cell = &row[matcher->cell];
    if (cell->is_null)
        return matcher->nulls;
    return range_set_holds(matcher->values, cell->value);
}
