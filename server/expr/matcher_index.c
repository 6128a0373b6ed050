/*
 * Keeps a row from meeting every term of a long junction, or every value of a long list.
 *
 * A term *decides* a row if it is true in an ANY, or false in an ALL. `a = 1 AND b = 2` can decide
 * an ANY only where a is 1: that is its *reach* in a. The index is a k-d tree of those reaches.
 */
#include "expr/condition.h"

enum {
    LEAF_TERMS = 2,
    SAMPLES = 9,     /* terms that a pivot is chosen from */
    CELLS_TRIED = 4, /* for each split */
    LEAST_SHARE = 8, /* a split must take an eighth of the terms from its largest part */
    SCREENED_RANGES = 16,
    VALUES_PER_RANGE = 16, /* on average, or the list is one of ranges and gets no screen */
    BITS_PER_VALUE = 32
};

struct reach {
    struct range values;
    bool nulls;
};

struct split {
    size_t cell;
    struct value pivot;
};

enum side { BELOW, FROM, BOTH, SIDE_COUNT };

struct indexer {
    struct arena *arena;
    bool is_any;
};

/* The tests that must each come out as the term does for it to decide, among other things. */
static const struct matcher *parts_of(const struct indexer *x, const struct matcher *term,
                                      size_t *count)
{
    bool is_opposite = term->kind == (x->is_any ? CONDITION_ALL : CONDITION_ANY);

    *count = is_opposite ? term->count : 1;
    return is_opposite ? term->terms : term;
}

static struct reach reach_of_test(const struct indexer *x, const struct matcher *test)
{
    struct reach reach = {RANGE_ALL, test->nulls == x->is_any};

    if (test->values.count == 0)
        return reach;

    struct range first = test->values.ranges[0], last = test->values.ranges[test->values.count - 1];
    if (x->is_any)
        return (struct reach){{first.start, last.end}, reach.nulls};
    if (!value_is_finite(first.start))
        reach.values.start = first.end;
    if (!value_is_finite(last.end))
        reach.values.end = last.start;
    return reach;
}

static struct reach reach_of(const struct indexer *x, const struct matcher *term, size_t cell)
{
    size_t count;
    const struct matcher *parts = parts_of(x, term, &count);

    for (size_t i = 0; i < count; i++)
        if (parts[i].kind == CONDITION_WITHIN && parts[i].cell == cell)
            return reach_of_test(x, &parts[i]);
    return (struct reach){RANGE_ALL, true};
}

static enum side side_of(const struct indexer *x, const struct matcher *term, struct split split)
{
    struct range reach = reach_of(x, term, split.cell).values;

    if (value_compare(reach.end, split.pivot) <= 0)
        return BELOW;
    return value_compare(reach.start, split.pivot) >= 0 ? FROM : BOTH;
}

/* The median among the ends of some terms' reaches. */
static struct split split_at_median(const struct indexer *x, const struct matcher *terms,
                                    size_t count, size_t cell)
{
    struct value ends[2 * SAMPLES] = {0};
    size_t samples = MIN(count, SAMPLES), found = 0;

    for (size_t i = 0; i < 2 * samples; i++) {
        struct range reach = reach_of(x, &terms[i / 2 * count / samples], cell).values;
        struct value end = i % 2 ? reach.end : reach.start;
        size_t place = found;

        if (!value_is_finite(end))
            continue;
        for (found++; place > 0 && value_compare(end, ends[place - 1]) < 0; place--)
            ends[place] = ends[place - 1];
        ends[place] = end;
    }
    return (struct split){cell, ends[found / 2]};
}

/* How many terms a row may still meet after the split, or SIZE_MAX if it is not worth making. */
static size_t cost_of(const struct indexer *x, const struct matcher *terms, size_t count,
                      struct split split)
{
    size_t sides[SIDE_COUNT] = {0};

    for (size_t i = 0; i < count; i++)
        sides[side_of(x, &terms[i], split)]++;

    size_t larger = MAX(sides[BELOW], sides[FROM]);
    if (MAX(larger, sides[BOTH]) > count - howmany(count, LEAST_SHARE))
        return SIZE_MAX;
    return larger + sides[BOTH];
}

static bool choose_split(const struct indexer *x, const struct matcher *terms, size_t count,
                         struct split *best)
{
    size_t part_count, least = SIZE_MAX;
    const struct matcher *parts = parts_of(x, &terms[count / 2], &part_count);

    for (size_t i = 0; i < MIN(part_count, CELLS_TRIED); i++) {
        if (parts[i].kind != CONDITION_WITHIN)
            continue;

        struct split split = split_at_median(x, terms, count, parts[i].cell);
        size_t cost = cost_of(x, terms, count, split);
        if (cost < least) {
            least = cost;
            *best = split;
        }
    }
    return least < SIZE_MAX;
}

/* Moves the terms on one side to the front, and counts them. */
static size_t gather(const struct indexer *x, struct matcher *terms, size_t count,
                     struct split split, enum side side)
{
    size_t found = 0;

    for (size_t i = 0; i < count; i++) {
        if (side_of(x, &terms[i], split) == side) {
            struct matcher term = terms[i];

            terms[i] = terms[found];
            terms[found++] = term;
        }
    }
    return found;
}

static const struct branch *build(const struct indexer *x, struct matcher *terms, size_t count)
{
    struct branch *branch = count ? ARENA_NEW(x->arena, struct branch) : NULL;
    struct split split;

    if (count <= LEAF_TERMS) {
        if (branch)
            *branch = (struct branch){terms, count};
        return branch;
    }
    if (!choose_split(x, terms, count, &split)) { /* every row meets both halves */
        *branch = (struct branch){.pivot = VALUE_BOTTOM, .takes_nulls = true};
        branch->from = build(x, terms, count / 2);
        branch->rest = build(x, terms + count / 2, count - count / 2);
        return branch;
    }

    size_t below = gather(x, terms, count, split, BELOW);
    size_t from = gather(x, terms + below, count - below, split, FROM);
    *branch = (struct branch){.cell = split.cell, .pivot = split.pivot};
    for (size_t i = 0; i < below + from; i++)
        branch->takes_nulls |= reach_of(x, &terms[i], split.cell).nulls;
    branch->below = build(x, terms, below);
    branch->from = build(x, terms + below, from);
    branch->rest = build(x, terms + below + from, count - below - from);
    return branch;
}

const struct branch *matcher_index(struct arena *arena, struct matcher *junction)
{
    return build(&(struct indexer){arena, junction->kind == CONDITION_ANY}, junction->terms,
                 junction->count);
}

/* FNV-1a of the bytes, and a Fibonacci hash of that, whose high bits are the good ones. */
static size_t bit_of(const struct screen *screen, const struct value *value)
{
    uint64_t hash = (uint64_t)value->ordinal;

    for (size_t i = 0; i < value->bytes.size; i++)
        hash = (hash ^ value->bytes.data[i]) * UINT64_C(0x100000001b3);
    return (hash * UINT64_C(0x9e3779b97f4a7c15)) >> screen->shift;
}

bool screen_may_name(const struct screen *screen, const struct value *value)
{
    size_t bit = bit_of(screen, value);

    return screen->bits[bit / NBBY] >> bit % NBBY & 1;
}

/* How many values a range holds, or more than `limit`. Of bytes, only "a" to "a\0" holds few. */
static size_t count_values(struct range range, size_t limit)
{
    struct bytes start = range.start.bytes, end = range.end.bytes;

    if (!value_is_finite(range.start) || !value_is_finite(range.end))
        return limit + 1;
    if (end.size == 0)
        return (size_t)MIN((uint128)range.end.ordinal - (uint128)range.start.ordinal, limit + 1);

    bool is_next = end.data[--end.size] == 0 && bytes_equal(start, end);
    return is_next ? 1 : limit + 1;
}

struct screen screen_build(struct arena *arena, struct range_set values)
{
    size_t total = 0, limit = VALUES_PER_RANGE * values.count;
    struct screen screen = {.shift = 64};

    if (values.count < SCREENED_RANGES)
        return screen;
    screen.others_pass = !value_is_finite(values.ranges[0].start);
    if (screen.others_pass)
        values = range_set_complement(arena, values);
    for (size_t i = 0; i < values.count && total <= limit; i++)
        total += count_values(values.ranges[i], limit);
    if (total > limit)
        return screen;

    size_t bits = 1;
    for (; bits < BITS_PER_VALUE * total; bits *= 2)
        screen.shift--;
    screen.bits = arena_alloc(arena, howmany(bits, NBBY));
    for (size_t i = 0; i < values.count; i++) {
        struct value value = values.ranges[i].start;

        for (size_t left = count_values(values.ranges[i], limit); left--; value.ordinal++) {
            size_t bit = bit_of(&screen, &value);

            screen.bits[bit / NBBY] |= (uint8_t)(1U << bit % NBBY);
        }
    }
    return screen;
}
