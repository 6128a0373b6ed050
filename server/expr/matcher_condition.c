#include "expr/matcher_condition.h"

#include <assert.h>

const struct condition *term_parts(const struct condition *term, bool in_any, size_t *count)
{
    bool is_opposite = term->kind == (in_any ? CONDITION_ALL : CONDITION_ANY);

    *count = is_opposite ? term->count : 1;
    return is_opposite ? term->terms : term;
}

/* A test decides an ANY within its set of values, and an ALL outside that set. */
static struct term_bounds bounds_of_test(const struct condition *test, bool in_any)
{
    struct term_bounds bounds = {RANGE_ALL, test->nulls == in_any};

    assert(test->kind == CONDITION_WITHIN);
    if (test->values.count == 0)
        return bounds;

    struct range first = test->values.ranges[0];
    struct range last = test->values.ranges[test->values.count - 1];
    if (in_any) {
        bounds.values = (struct range){first.start, last.end};
        return bounds;
    }
    if (!value_is_finite(first.start))
        bounds.values.start = first.end;
    if (!value_is_finite(last.end))
        bounds.values.end = last.start;
    return bounds;
}

struct term_bounds term_bounds(const struct condition *term, bool in_any, size_t cell)
{
    size_t count;
    const struct condition *parts = term_parts(term, in_any, &count);

    for (size_t i = 0; i < count; i++)
        if (parts[i].kind == CONDITION_WITHIN && parts[i].cell == cell)
            return bounds_of_test(&parts[i], in_any);
    return (struct term_bounds){RANGE_ALL, true};
}
