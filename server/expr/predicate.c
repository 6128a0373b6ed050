#include "expr/predicate.h"

#include <assert.h>

bool predicate_is_true(const struct predicate *predicate)
{
    return predicate->kind == PREDICATE_ALL && predicate->count == 0;
}

static bool is_junction(enum predicate_kind kind)
{
    return kind == PREDICATE_ALL || kind == PREDICATE_ANY;
}

static bool predicate_is_false(const struct predicate *predicate)
{
    return predicate->kind == PREDICATE_ANY && predicate->count == 0;
}

static struct predicate complement(struct arena *arena, struct predicate test)
{
    assert(test.kind == PREDICATE_WITHIN);
    test.values = range_set_complement(arena, test.values);
    test.nulls = !test.nulls;
    return test;
}

/*
 * Adds a test to the junction's one test of that column. Sets are cheap to unite, so an ALL, which
 * needs their intersection, unites their complements. finish_test takes the complement again.
 */
static void merge_test(struct arena *arena, struct predicate *junction, struct predicate test)
{
    struct predicate *merged = NULL;

    assert(test.column && test.count == 0);
    for (size_t i = 0; i < junction->count && !merged; i++)
        if (junction->terms[i].kind == PREDICATE_WITHIN && junction->terms[i].column == test.column)
            merged = &junction->terms[i];
    if (!merged) {
        merged = ARENA_PUSH(arena, junction->terms, junction->count);
        *merged = (struct predicate){.kind = PREDICATE_WITHIN, .column = test.column};
    }
    if (junction->kind == PREDICATE_ALL)
        test = complement(arena, test);
    merged->nulls |= test.nulls;
    for (size_t i = 0; i < test.values.count; i++)
        range_set_add(arena, &merged->values, test.values.ranges[i]);
}

/* A term of the junction's own kind is flattened into it. */
static void add_terms(struct arena *arena, struct predicate *junction,
                      const struct predicate *terms, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (terms[i].kind == junction->kind)
            add_terms(arena, junction, terms[i].terms, terms[i].count);
        else if (terms[i].kind == PREDICATE_WITHIN)
            merge_test(arena, junction, terms[i]);
        else
            *ARENA_PUSH(arena, junction->terms, junction->count) = terms[i];
    }
}

/* Completes a test from merge_test. One that holds for no row, or for all, becomes a constant. */
static struct predicate finish_test(struct arena *arena, enum predicate_kind junction,
                                    struct predicate test)
{
    range_set_normalize(&test.values, test.column->type);
    if (junction == PREDICATE_ALL)
        test = complement(arena, test);
    if (!test.nulls && test.values.count == 0)
        return PREDICATE_FALSE;
    if (test.nulls && range_set_covers(test.values, RANGE_ALL))
        return PREDICATE_TRUE;
    return test;
}

struct predicate predicate_join(struct arena *arena, enum predicate_kind kind,
                                const struct predicate *terms, size_t count)
{
    struct predicate junction = {.kind = kind};
    size_t kept = 0;

    assert(is_junction(kind));
    add_terms(arena, &junction, terms, count);
    for (size_t i = 0; i < junction.count; i++) {
        struct predicate term = junction.terms[i];

        if (term.kind == PREDICATE_WITHIN)
            term = finish_test(arena, kind, term);
        if (!predicate_is_true(&term) && !predicate_is_false(&term))
            junction.terms[kept++] = term;
        else if (term.kind != kind)
            return term; /* FALSE decides an ALL, and TRUE decides an ANY */
    }
    junction.count = kept;
    return kept == 1 ? junction.terms[0] : junction;
}

struct predicate predicate_copy(struct arena *arena, struct predicate predicate)
{
    struct range_set *values = &predicate.values;

    if (values->count)
        values->ranges = arena_copy(arena, values->ranges, values->count * sizeof(struct range));
    if (predicate.count)
        predicate.terms = arena_copy(arena, predicate.terms, predicate.count * sizeof(predicate));
    for (size_t i = 0; i < predicate.count; i++)
        predicate.terms[i] = predicate_copy(arena, predicate.terms[i]);
    return predicate;
}

/* Finds a test of the column that must hold for the term to hold, or gives NULL. */
static const struct predicate *test_of(const struct predicate *term, const struct column *column)
{
    for (size_t i = 0; term->kind == PREDICATE_ALL && i < term->count; i++)
        if (test_of(&term->terms[i], column))
            return &term->terms[i];
    return term->kind == PREDICATE_WITHIN && term->column == column ? term : NULL;
}

/* Copies each term's test of the column to `tests`. False if some term has none. */
static bool collect_tests(const struct predicate *any, const struct column *column,
                          struct predicate *tests)
{
    for (size_t i = 0; i < any->count; i++) {
        const struct predicate *test = test_of(&any->terms[i], column);

        if (!test)
            return false;
        tests[i] = *test;
    }
    return true;
}

struct predicate predicate_outline(struct arena *arena, const struct predicate *any)
{
    assert(any->kind == PREDICATE_ANY && any->count > 0);

    const struct predicate *first = &any->terms[0];
    struct predicate *tests = ARENA_ARRAY(arena, struct predicate, any->count), *common = NULL;
    size_t count = 0;

    for (size_t i = 0; first->kind == PREDICATE_ALL && i < first->count; i++) {
        if (!collect_tests(any, first->terms[i].column, tests))
            continue;

        struct predicate merged = predicate_join(arena, PREDICATE_ANY, tests, any->count);
        *ARENA_PUSH(arena, common, count) = merged;
    }
    return predicate_join(arena, PREDICATE_ALL, common, count);
}

static void write_value(struct buf *out, struct value value)
{
    buf_zigzag(out, value.ordinal);
    buf_sized(out, value.bytes);
}

/* Extracts are stored under a digest of these bytes, so the encoding must not change. */

static void write_predicate(struct buf *out, const struct predicate *predicate)
{
    buf_printf(out, "%d %zu %d %zu %d %d %d %d;", predicate->kind, predicate->count,
               predicate->column ? predicate->column->id : 0, predicate->values.count,
               predicate->nulls, predicate->other ? predicate->other->id : 0, predicate->comparison,
               predicate->negated);
    for (size_t i = 0; i < predicate->count; i++)
        write_predicate(out, &predicate->terms[i]);
    for (size_t i = 0; i < predicate->values.count; i++) {
        write_value(out, predicate->values.ranges[i].start);
        write_value(out, predicate->values.ranges[i].end);
    }
}

struct digest predicate_digest(struct arena *arena, const struct predicate *predicate)
{
    struct buf text = {.arena = arena};

    write_predicate(&text, predicate);
    return digest_of(buf_bytes(&text));
}
