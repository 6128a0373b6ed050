#include "expr/matcher_index.h"

#include <assert.h>

enum {
    LEAF_TERMS = 2,
    SAMPLES = 9,     /* terms that a pivot is chosen from */
    CELLS_TRIED = 4, /* for each split */
    LEAST_SHARE = 8, /* a split must leave an eighth of the terms out of its largest part */
};

struct split {
    size_t cell;
    struct value pivot;
};

/* Where a term's bounds lie with respect to a pivot. */
enum side { SIDE_BELOW, SIDE_ABOVE, SIDE_SPANNING, SIDE_COUNT };

struct indexer {
    struct arena *arena;
    bool is_any;
};

static enum side side_of(const struct indexer *indexer, const struct condition *term,
                         struct split split)
{
    struct range bounds = term_bounds(term, indexer->is_any, split.cell).values;

    if (value_compare(bounds.end, split.pivot) <= 0)
        return SIDE_BELOW;
    return value_compare(bounds.start, split.pivot) >= 0 ? SIDE_ABOVE : SIDE_SPANNING;
}

/* Adds a value to a sorted array, unless it is an open end. */
static void insert_finite(struct value *sorted, size_t *count, struct value value)
{
    if (!value_is_finite(value))
        return;

    size_t i = (*count)++;
    for (; i > 0 && value_compare(value, sorted[i - 1]) < 0; i--)
        sorted[i] = sorted[i - 1];
    sorted[i] = value;
}

/* The pivot is the median among the bounds of a few evenly spaced terms. */
static struct split split_at_median(const struct indexer *indexer, const struct condition *terms,
                                    size_t count, size_t cell)
{
    struct value ends[2 * SAMPLES] = {0};
    size_t samples = MIN(count, SAMPLES), found = 0;

    for (size_t i = 0; i < samples; i++) {
        const struct condition *term = &terms[i * count / samples];
        struct range bounds = term_bounds(term, indexer->is_any, cell).values;

        insert_finite(ends, &found, bounds.start);
        insert_finite(ends, &found, bounds.end);
    }
    return (struct split){cell, ends[found / 2]};
}

/* How many terms a row may still meet after the split, or SIZE_MAX if it is not worth making. */
static size_t cost_of(const struct indexer *indexer, const struct condition *terms, size_t count,
                      struct split split)
{
    size_t sides[SIDE_COUNT] = {0};

    for (size_t i = 0; i < count; i++)
        sides[side_of(indexer, &terms[i], split)]++;

    size_t larger = MAX(sides[SIDE_BELOW], sides[SIDE_ABOVE]);
    if (MAX(larger, sides[SIDE_SPANNING]) > count - howmany(count, LEAST_SHARE))
        return SIZE_MAX;
    return larger + sides[SIDE_SPANNING];
}

/* Tries the cells that the middle term tests. False if none gives a split worth making. */
static bool choose_split(const struct indexer *indexer, const struct condition *terms, size_t count,
                         struct split *best)
{
    size_t part_count, least = SIZE_MAX;
    const struct condition *parts = term_parts(&terms[count / 2], indexer->is_any, &part_count);

    for (size_t i = 0; i < MIN(part_count, CELLS_TRIED); i++) {
        if (parts[i].kind != CONDITION_WITHIN)
            continue;

        struct split split = split_at_median(indexer, terms, count, parts[i].cell);
        size_t cost = cost_of(indexer, terms, count, split);
        if (cost < least) {
            least = cost;
            *best = split;
        }
    }
    return least < SIZE_MAX;
}

/* Moves the terms on one side to the front, and counts them. */
static size_t partition(const struct indexer *indexer, struct condition *terms, size_t count,
                        struct split split, enum side side)
{
    size_t found = 0;

    for (size_t i = 0; i < count; i++) {
        if (side_of(indexer, &terms[i], split) == side) {
            struct condition term = terms[i];

            terms[i] = terms[found];
            terms[found++] = term;
        }
    }
    return found;
}

static const struct index_node *build(const struct indexer *indexer, struct condition *terms,
                                      size_t count)
{
    if (count == 0)
        return NULL;

    struct index_node *node = ARENA_NEW(indexer->arena, struct index_node);
    if (count <= LEAF_TERMS) {
        *node = (struct index_node){.terms = terms, .count = count};
        return node;
    }

    struct split split;
    if (!choose_split(indexer, terms, count, &split)) {
        /* Every row visits both halves, but a half may yet be one that a pivot can divide. */
        *node = (struct index_node){.pivot = VALUE_BOTTOM, .takes_nulls = true};
        node->above = build(indexer, terms, count / 2);
        node->spanning = build(indexer, terms + count / 2, count - count / 2);
        return node;
    }

    size_t below = partition(indexer, terms, count, split, SIDE_BELOW);
    size_t above = partition(indexer, terms + below, count - below, split, SIDE_ABOVE);
    size_t spanning = count - below - above;
    assert(below < count && above < count && spanning < count); /* so the recursion ends */

    *node = (struct index_node){.cell = split.cell, .pivot = split.pivot};
    for (size_t i = 0; i < below + above; i++)
        node->takes_nulls |= term_bounds(&terms[i], indexer->is_any, split.cell).nulls;
    node->below = build(indexer, terms, below);
    node->above = build(indexer, terms + below, above);
    node->spanning = build(indexer, terms + below + above, spanning);
    return node;
}

const struct index_node *index_of_junction(struct arena *arena, struct condition *junction)
{
    const struct indexer indexer = {arena, junction->kind == CONDITION_ANY};

    assert(junction->kind != CONDITION_WITHIN);
    return build(&indexer, junction->terms, junction->count);
}
