#include "stats/verdict.h"

#include "stats/stats.h"

enum question { SOME_ROW, EVERY_ROW, EVERY_ROW_PERHAPS };

static bool ask_column(struct arena *arena, const struct predicate *test, struct bytes packed,
                       enum question question)
{
    struct column_stats stats = stats_find(packed, test->column->id);

    if (question == EVERY_ROW_PERHAPS)
        stats.flags &= ~(unsigned)(STATS_NANS | STATS_MAX_IS_PREFIX);

    bool nulls = stats.flags & STATS_NULLS, values = stats.flags & STATS_VALUES,
         nans = stats.flags & STATS_NANS;
    struct range range = stats_range(arena, stats);
    if (question == SOME_ROW)
        return (nulls && test->nulls) || (values && range_set_overlaps(test->values, range)) ||
               (nans && range_set_overlaps(test->values, stats_nan_range()));
    return (!nulls || test->nulls) && (!values || range_set_covers(test->values, range)) &&
           (!nans || range_set_covers(test->values, stats_nan_range()));
}

static bool ask(struct arena *arena, const struct predicate *predicate, struct bytes packed,
                enum question question)
{
    bool all = predicate->kind == PREDICATE_ALL;

    if (predicate->kind == PREDICATE_WITHIN)
        return ask_column(arena, predicate, packed, question);
    if (predicate->kind == PREDICATE_COMPARE)
        return question == SOME_ROW;
    for (size_t i = 0; i < predicate->count; i++)
        if (ask(arena, &predicate->terms[i], packed, question) != all)
            return !all;
    return all;
}

bool stats_may_match(struct arena *arena, const struct predicate *predicate, struct bytes packed)
{
    return ask(arena, predicate, packed, SOME_ROW);
}

bool stats_prove(struct arena *arena, const struct predicate *predicate, struct bytes packed)
{
    return ask(arena, predicate, packed, EVERY_ROW);
}

bool stats_suggest(struct arena *arena, const struct predicate *predicate, struct bytes packed)
{
    return ask(arena, predicate, packed, EVERY_ROW_PERHAPS);
}
