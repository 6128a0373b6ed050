#include "rows/groups.h"

#include <inttypes.h>
#include <string.h>

static void count_below(struct buf *sql, const struct column *column, struct value limit)
{
    struct predicate below = {PREDICATE_WITHIN, .column = column};

    range_set_add(sql->arena, &below.values, (struct range){VALUE_BOTTOM, limit});
    range_set_normalize(&below.values, column->type);
    buf_text(sql, ", coalesce(sum(size) FILTER (");
    sql_predicate(sql, &below);
    buf_text(sql, "), 0)");
}

/* The query gives one text: each range's start and end, with commas between all the numbers. */
static const char *groups_query(struct arena *arena, const struct input *input,
                                struct group_search search)
{
    const char *value = sql_column(arena, search.column);
    const struct column *top = column_top(search.column);
    struct buf sql = {.arena = arena};

    buf_printf(&sql,
               "SELECT concat_ws(',', string_agg(start || ',' || (start + size), ',')"
               " FILTER (size >= %" PRId64 " AND %s IS NOT NULL)",
               search.least_rows, value);
    for (size_t i = 0; i < search.wanted_count; i++) {
        count_below(&sql, search.column, search.wanted[i].start);
        count_below(&sql, search.column, search.wanted[i].end);
    }
    buf_printf(&sql,
               ") FROM (SELECT min(" SQL_ROW_NUMBER ") AS start, count(*) AS size, any_value(%s)",
               sql_column(arena, top));
    sql_from_columns(&sql, input);
    buf_printf(&sql, " GROUP BY %s) AS groups(start, size, %s)", value, sql_column(arena, top));
    return buf_string(&sql);
}

bool rows_find_groups(struct worker *worker, struct arena *arena, const struct input *input,
                      struct group_search search, struct row_range **groups, size_t *count,
                      struct error *err)
{
    int64_t rows = input->sources->rows;
    const char *answer;

    *count = 0;
    if (!worker_run(worker, arena, groups_query(arena, input, search), &answer, err))
        return false;
    for (char *cells = *answer ? arena_strdup(arena, answer) : NULL; cells;) {
        struct row_range *group = ARENA_PUSH(arena, *groups, *count);
        const char *start = strsep(&cells, ",");
        const char *end = strsep(&cells, ",");

        if (!end || !integer_parse(start, 0, rows, &group->start) ||
            !integer_parse(end, group->start, rows, &group->end))
            return fail(err, ERR_WORKER_FAILED, "the worker's answer makes no sense");
    }
    return true;
}
