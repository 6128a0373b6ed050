#include "expr/column_set.h"

#include <string.h>

/* Where the id is, or would be inserted. */
static size_t rank_of(struct column_set set, int id)
{
    size_t low = 0, high = set.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (set.items[middle]->id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool column_set_has(struct column_set set, int id)
{
    size_t rank = rank_of(set, id);

    return rank < set.count && set.items[rank]->id == id;
}

void column_set_add(struct arena *arena, struct column_set *set, const struct column *column)
{
    if (column_set_has(*set, column->id))
        return;

    size_t rank = rank_of(*set, column->id), later = set->count - rank;
    *ARENA_PUSH(arena, set->items, set->count) = NULL;
    memmove(&set->items[rank + 1], &set->items[rank], later * sizeof(const struct column *));
    set->items[rank] = column;
}

void column_set_add_tested(struct arena *arena, struct column_set *set,
                           const struct predicate *predicate)
{
    if (predicate->column)
        column_set_add(arena, set, predicate->column);
    if (predicate->other)
        column_set_add(arena, set, predicate->other);
    for (size_t i = 0; i < predicate->count; i++)
        column_set_add_tested(arena, set, &predicate->terms[i]);
}

void column_set_add_schema(struct arena *arena, struct column_set *set, const struct column *schema)
{
    for (size_t i = 0; i < schema->count; i++)
        column_set_add(arena, set, &schema->children[i]);
}

struct column_set column_set_tops(struct arena *arena, struct column_set set)
{
    struct column_set tops = {0};

    for (size_t i = 0; i < set.count; i++)
        column_set_add(arena, &tops, column_top(set.items[i]));
    return tops;
}

const struct column *column_set_select(struct arena *arena, struct column_set set,
                                       const struct column *schema)
{
    const struct column **columns = ARENA_ARRAY(arena, const struct column *, schema->count);
    size_t count = 0;

    for (size_t i = 0; i < schema->count; i++)
        if (column_set_has(set, schema->children[i].id))
            columns[count++] = &schema->children[i];
    return count == schema->count ? schema : schema_select(arena, columns, count);
}
