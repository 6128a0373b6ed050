#include "catalog/positions.h"

#include <stdlib.h>

#include "metadata/files.h"

void position_list_add(struct arena *arena, struct position_list *positions, int64_t ordinal,
                       struct row_set rows)
{
    if (rows.count > 0)
        *ARENA_PUSH(arena, positions->items, positions->count) =
            (struct file_positions){ordinal, rows};
}

static int compare_ordinals(const void *a, const void *b)
{
    const struct file_positions *left = a, *right = b;

    return (left->ordinal > right->ordinal) - (left->ordinal < right->ordinal);
}

void position_list_merge(struct arena *arena, struct position_list *positions)
{
    struct file_positions *items = positions->items;
    size_t last = 0;

    if (positions->count < 2)
        return;
    qsort(items, positions->count, sizeof(*items), compare_ordinals);
    for (size_t i = 1; i < positions->count; i++)
        if (items[i].ordinal == items[last].ordinal)
            items[last].rows = row_set_or(arena, items[last].rows, items[i].rows);
        else
            items[++last] = items[i];
    positions->count = last + 1;
}

struct ordinals position_list_ordinals(struct arena *arena, struct position_list positions)
{
    struct ordinals ordinals = {0};

    for (size_t i = 0; i < positions.count; i++)
        ordinals_add(arena, &ordinals, positions.items[i].ordinal);
    return ordinals;
}

bool position_list_is_intact(struct db *db, struct arena *arena, struct lineage lineage,
                             struct position_list positions, bool *is_intact, struct error *err)
{
    struct erased_file *files;
    struct row_set erased;
    size_t count;

    if (!meta_list_erased_files(db, arena, lineage, position_list_ordinals(arena, positions),
                                &files, &count, err))
        return false;
    *is_intact = false;
    for (struct erased_file *file = files; file < files + count; file++) {
        if (!file->erased.data) /* the file itself is gone */
            return true;
        if (!stored_rows_take(arena, &file->erased, &erased, err))
            return false;
        if (row_set_and(arena, positions.items[file->index].rows, erased).count > 0)
            return true;
    }
    *is_intact = true;
    return true;
}
