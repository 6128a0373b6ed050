/* Keeps a row from meeting every term of a long junction, by a k-d tree of their reaches. */
#include "expr/condition.h"

enum {
    LEAF_TERMS = 2,
    SAMPLES = 9,     /* terms that a pivot is chosen from */
    CELLS_TRIED = 4, /* for each split */
    LEAST_SHARE = 8, /* a split must take an eighth of the terms from its largest part */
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

const struct matcher *term_parts(const struct matcher *term, bool in_any, size_t *count)
{
    bool is_opposite = term->kind == (in_any ? CONDITION_ALL : CONDITION_ANY);

    *count = is_opposite ? term->count : 1;
    return is_opposite ? term->terms : term;
}

static struct reach reach_of_test(const struct matcher *test, bool in_any)
{
    struct reach reach = {RANGE_ALL, test->nulls == in_any};

    if (test->values.count == 0)
        return reach;

    struct range first = test->values.ranges[0], last = test->values.ranges[test->values.count - 1];
    if (in_any)
        return (struct reach){{first.start, last.end}, reach.nulls};
    if (!value_is_finite(first.start))
        reach.values.start = first.end;
    if (!value_is_finite(last.end))
        reach.values.end = last.start;
    return reach;
}

struct reach term_reach(const struct matcher *term, bool in_any, size_t cell)
{
    size_t count;
    const struct matcher *parts = term_parts(term, in_any, &count);

    for (size_t i = 0; i < count; i++)
        if (parts[i].kind == CONDITION_WITHIN && parts[i].cell == cell)
            return reach_of_test(&parts[i], in_any);
    return (struct reach){RANGE_ALL, true};
}

static enum side side_of(const struct indexer *x, const struct matcher *term, struct split split)
{
    struct range reach = term_reach(term, x->is_any, split.cell).values;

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
        struct range reach = term_reach(&terms[i / 2 * count / samples], x->is_any, cell).values;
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
    const struct matcher *parts = term_parts(&terms[count / 2], x->is_any, &part_count);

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
        branch->takes_nulls |= term_reach(&terms[i], x->is_any, split.cell).nulls;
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
