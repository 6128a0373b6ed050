#include "catalog/positions.h"

#include <stdlib.h>

void position_list_add(struct arena *arena, struct position_list *selections, int64_t ordinal,
                       struct row_set rows)
{
    if (rows.count > 0)
        *ARENA_PUSH(arena, selections->items, selections->count) =
            (struct file_positions){ordinal, rows};
}

static int compare_ordinals(const void *a, const void *b)
{
    const struct file_positions *left = a, *right = b;

    return (left->ordinal > right->ordinal) - (left->ordinal < right->ordinal);
}

void position_list_merge(struct arena *arena, struct position_list *selections)
{
    struct file_positions *items = selections->items;
    size_t last = 0;

    if (selections->count < 2)
        return;
    qsort(items, selections->count, sizeof(*items), compare_ordinals);
    for (size_t i = 1; i < selections->count; i++)
        if (items[i].ordinal == items[last].ordinal)
            items[last].rows = row_set_or(arena, items[last].rows, items[i].rows);
        else
            items[++last] = items[i];
    selections->count = last + 1;
}

struct param_array position_list_ordinals(struct arena *arena, struct position_list selections)
{
    struct param_array ordinals = param_array_new(arena, SQL_BIGINT);

    for (size_t i = 0; i < selections.count; i++)
        param_array_add(&ordinals, param_bigint(selections.items[i].ordinal));
    return ordinals;
}
