/* The algebra of predicates. Binding a filter to one is in predicate_bind.c. */
#include "expr/predicate.h"

bool predicate_is_true(const struct predicate *predicate)
{
    return predicate->kind == PREDICATE_ALL && predicate->count == 0;
}

static bool predicate_is_false(const struct predicate *predicate)
{
    return predicate->kind == PREDICATE_ANY && predicate->count == 0;
}

static struct predicate complement(struct arena *arena, struct predicate test)
{
    test.values = range_set_complement(arena, test.values);
    test.nulls = !test.nulls;
    return test;
}

/* Gathers tests of one column as a union. An intersection is the union of the complements. */
static void gather(struct arena *arena, struct predicate *junction, struct predicate test)
{
    struct predicate *merged = NULL;

    for (size_t i = 0; i < junction->count && !merged; i++)
        if (junction->terms[i].kind == PREDICATE_WITHIN && junction->terms[i].column == test.column)
            merged = &junction->terms[i];
    if (!merged) {
        merged = ARENA_PUSH(arena, junction->terms, junction->count);
        *merged = (struct predicate){PREDICATE_WITHIN, .column = test.column};
    }
    if (junction->kind == PREDICATE_ALL)
        test = complement(arena, test);
    merged->nulls |= test.nulls;
    for (size_t i = 0; i < test.values.count; i++)
        range_set_add(arena, &merged->values, test.values.ranges[i]);
}

static void add_terms(struct arena *arena, struct predicate *junction,
                      const struct predicate *terms, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (terms[i].kind == junction->kind)
            add_terms(arena, junction, terms[i].terms, terms[i].count);
        else if (terms[i].kind == PREDICATE_WITHIN)
            gather(arena, junction, terms[i]);
        else
            *ARENA_PUSH(arena, junction->terms, junction->count) = terms[i];
    }
}

static struct predicate finish_test(struct arena *arena, enum predicate_kind junction,
                                    struct predicate test)
{
    range_set_normalize(&test.values, test.column->type);
    if (junction == PREDICATE_ALL)
        test = complement(arena, test);
    if (!test.nulls && test.values.count == 0)
        return PREDICATE_FALSE;
    return test.nulls && range_set_covers(test.values, RANGE_ALL) ? PREDICATE_TRUE : test;
}

struct predicate predicate_join(struct arena *arena, enum predicate_kind kind,
                                const struct predicate *terms, size_t count)
{
    struct predicate junction = {.kind = kind};
    size_t kept = 0;

    add_terms(arena, &junction, terms, count);
    for (size_t i = 0; i < junction.count; i++) {
        struct predicate term = junction.terms[i];

        if (term.kind == PREDICATE_WITHIN)
            term = finish_test(arena, kind, term);
        if (!predicate_is_true(&term) && !predicate_is_false(&term))
            junction.terms[kept++] = term;
        else if (term.kind != kind)
            return term; /* false among ALL, or true among ANY */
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

static const struct predicate *test_of(const struct predicate *term, const struct column *column)
{
    for (size_t i = 0; term->kind == PREDICATE_ALL && i < term->count; i++)
        if (test_of(&term->terms[i], column))
            return &term->terms[i];
    return term->kind == PREDICATE_WITHIN && term->column == column ? term : NULL;
}

struct predicate predicate_outline(struct arena *arena, const struct predicate *any)
{
    const struct predicate *first = any->terms;
    struct predicate *tests = ARENA_ARRAY(arena, struct predicate, any->count), *common = NULL;
    size_t count = 0;

    for (size_t i = 0; first->kind == PREDICATE_ALL && i < first->count; i++) {
        const struct predicate *test;
        size_t found = 0;

        while (found < any->count && (test = test_of(&any->terms[found], first->terms[i].column)))
            tests[found++] = *test;
        if (found == any->count)
            *ARENA_PUSH(arena, common, count) = predicate_join(arena, PREDICATE_ANY, tests, found);
    }
    return predicate_join(arena, PREDICATE_ALL, common, count);
}

static void write_value(struct buf *out, struct value value)
{
    buf_zigzag(out, value.ordinal);
    buf_sized(out, value.bytes);
}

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
