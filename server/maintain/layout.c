#include "maintain/layout.h"

/* A file needs cleaning once one in so many of its rows is dead. */
enum { DEAD_SHARE = 10 };

int32_t layout_mark(const struct table_layout *layout)
{
    if (layout->sort_count == 0)
        return 0;
    if (!layout->has_tenants)
        return layout->sort_by[0]->id;

    /* The first release's mark was the lead column's id, negated. Its files are not regrouped. */
    uint32_t hash = 0;
    for (const struct grouping_key *key = layout->grouping.keys;
         key < layout->grouping.keys + layout->grouping.count; key++)
        hash = hash * 8191 + 2 * (uint32_t)key->column->id + (key->least_rows == 1);
    return INT32_MIN + (int32_t)(hash % (1U << 30));
}

int64_t layout_weight(const struct table_layout *layout, int64_t size, int64_t rows)
{
    return MAX(size, rows * layout->file_size / FULL_FILE_ROWS);
}

int64_t surveyed_file_weight(const struct table_layout *layout, const struct surveyed_file *file)
{
    return layout_weight(layout, (int64_t)((int128)file->size * file->live / file->rows),
                         file->live);
}

bool surveyed_file_is_small(const struct table_layout *layout, const struct surveyed_file *file)
{
    return file->is_inline || surveyed_file_weight(layout, file) < layout->file_size / 2;
}

bool surveyed_file_has_one_value(const struct surveyed_file *file)
{
    return file->lead.flags & STATS_VALUES && stats_have_one_value(file->lead);
}

bool surveyed_file_is_too_large(const struct table_layout *layout, const struct surveyed_file *file)
{
    return !file->is_inline &&
           layout_weight(layout, file->size, file->rows) > MAX_FULL_FILES * layout->file_size;
}

bool surveyed_file_needs_cleaning(const struct surveyed_file *file)
{
    int64_t dead = file->rows - file->live;

    if (dead * DEAD_SHARE >= file->rows)
        return true;
    return file->is_forced && (dead || file->is_outdated);
}

bool surveyed_file_is_settled(const struct table_layout *layout, const struct surveyed_file *file)
{
    if (surveyed_file_is_too_large(layout, file))
        return true;
    if (surveyed_file_is_small(layout, file) || surveyed_file_needs_cleaning(file) ||
        layout->has_tenants)
        return false;
    return layout->sort_count == 0 || surveyed_file_has_one_value(file) || file->level >= MAX_LEVEL;
}
