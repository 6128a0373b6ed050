#include "stats/verdict.h"

#include "stats/stats.h"

enum question { SOME_ROW, EVERY_ROW, EVERY_ROW_PERHAPS };

enum { REMEMBERED = 16 };

struct column_summary {
    const struct column *column;
    unsigned flags;
    struct range range;
};

/* A long filter tests a few columns thousands of times, or thousands of columns in their order. */
struct inquiry {
    struct arena *arena;
    struct bytes packed, rest;
    enum question question;
    struct column_summary known[REMEMBERED]; /* by id */
};

static const struct column_summary *summarize(struct inquiry *q, const struct column *column)
{
    struct column_summary *summary = &q->known[column->id % REMEMBERED];

    if (summary->column == column)
        return summary;

    struct column_stats stats = stats_find(stats_seek(q->packed, &q->rest, column->id), column->id);
    if (q->question == EVERY_ROW_PERHAPS)
        stats.flags &= ~(unsigned)(STATS_NANS | STATS_MAX_IS_PREFIX);
    *summary = (struct column_summary){column, stats.flags, stats_range(q->arena, stats)};
    return summary;
}

static bool ask_column(struct inquiry *q, const struct predicate *test)
{
    const struct column_summary *summary = summarize(q, test->column);
    bool nulls = summary->flags & STATS_NULLS, values = summary->flags & STATS_VALUES,
         nans = summary->flags & STATS_NANS;

    if (q->question == SOME_ROW)
        return (nulls && test->nulls) ||
               (values && range_set_overlaps(test->values, summary->range)) ||
               (nans && range_set_overlaps(test->values, stats_nan_range()));
    return (!nulls || test->nulls) && (!values || range_set_covers(test->values, summary->range)) &&
           (!nans || range_set_covers(test->values, stats_nan_range()));
}

static bool answer(struct inquiry *q, const struct predicate *predicate)
{
    bool all = predicate->kind == PREDICATE_ALL;

    if (predicate->kind == PREDICATE_WITHIN)
        return ask_column(q, predicate);
    if (predicate->kind == PREDICATE_COMPARE)
        return q->question == SOME_ROW;
    for (size_t i = 0; i < predicate->count; i++)
        if (answer(q, &predicate->terms[i]) != all)
            return !all;
    return all;
}

static bool ask(struct arena *arena, const struct predicate *predicate, struct bytes packed,
                enum question question)
{
    return answer(&(struct inquiry){arena, packed, .question = question}, predicate);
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
