#include "stats/verdict.h"

#include "stats/stats.h"

enum question {
    MAY_ANY_MATCH,
    MUST_ALL_MATCH,
    MIGHT_ALL_MATCH /* the same, supposing that there is no NaN and no bound is cut short */
};

enum { MAX_SUMMARIES = 16 };

struct column_summary {
    const struct column *column;
    unsigned flags;
    struct range range;
};

/*
 * One question about one file. A long filter may test a few columns thousands of times, which
 * `summaries` makes cheap, or thousands of columns in their order, which `rest` does.
 */
struct evaluation {
    struct arena *arena;
    struct bytes packed, rest; /* as for stats_seek */
    enum question question;
    struct column_summary summaries[MAX_SUMMARIES]; /* by the column's id */
};

static const struct column_summary *summarize(struct evaluation *evaluation,
                                              const struct column *column)
{
    struct column_summary *summary = &evaluation->summaries[column->id % MAX_SUMMARIES];

    if (summary->column == column)
        return summary;

    struct bytes entry = stats_seek(evaluation->packed, &evaluation->rest, column->id);
    struct column_stats stats = stats_find(entry, column->id);
    if (evaluation->question == MIGHT_ALL_MATCH)
        stats.flags &= ~(unsigned)(STATS_NANS | STATS_MAX_IS_PREFIX);
    *summary = (struct column_summary){column, stats.flags, stats_range(evaluation->arena, stats)};
    return summary;
}

static bool may_any_pass(const struct column_summary *summary, const struct predicate *test)
{
    if (summary->flags & STATS_NULLS && test->nulls)
        return true;
    if (summary->flags & STATS_VALUES && range_set_overlaps(test->values, summary->range))
        return true;
    return summary->flags & STATS_NANS && range_set_overlaps(test->values, stats_nan_range());
}

static bool must_all_pass(const struct column_summary *summary, const struct predicate *test)
{
    if (summary->flags & STATS_NULLS && !test->nulls)
        return false;
    if (summary->flags & STATS_VALUES && !range_set_covers(test->values, summary->range))
        return false;
    return !(summary->flags & STATS_NANS) || range_set_covers(test->values, stats_nan_range());
}

static bool evaluate(struct evaluation *evaluation, const struct predicate *predicate)
{
    bool is_all = predicate->kind == PREDICATE_ALL;

    if (predicate->kind == PREDICATE_WITHIN) {
        const struct column_summary *summary = summarize(evaluation, predicate->column);

        return evaluation->question == MAY_ANY_MATCH ? may_any_pass(summary, predicate)
                                                     : must_all_pass(summary, predicate);
    }
    if (predicate->kind == PREDICATE_COMPARE)
        return evaluation->question == MAY_ANY_MATCH;
    /* One false term decides an ALL, and one true term an ANY. */
    for (size_t i = 0; i < predicate->count; i++)
        if (evaluate(evaluation, &predicate->terms[i]) != is_all)
            return !is_all;
    return is_all;
}

static bool ask(struct arena *arena, const struct predicate *predicate, struct bytes packed,
                enum question question)
{
    struct evaluation evaluation = {.arena = arena, .packed = packed, .question = question};

    return evaluate(&evaluation, predicate);
}

bool stats_may_match(struct arena *arena, const struct predicate *predicate, struct bytes packed)
{
    return ask(arena, predicate, packed, MAY_ANY_MATCH);
}

bool stats_prove(struct arena *arena, const struct predicate *predicate, struct bytes packed)
{
    return ask(arena, predicate, packed, MUST_ALL_MATCH);
}

bool stats_suggest(struct arena *arena, const struct predicate *predicate, struct bytes packed)
{
    return ask(arena, predicate, packed, MIGHT_ALL_MATCH);
}
