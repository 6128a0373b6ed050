#include "maintain/layout.h"

/* A file needs cleaning once one in so many of its rows is dead. */
enum { DEAD_SHARE = 10 };

int32_t layout_mark(const struct table_layout *layout)
{
    if (layout->sort_count == 0)
        return 0;
    return layout->has_tenants ? -layout->sort_by[0]->id : layout->sort_by[0]->id;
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
    const struct column_stats *lead = &file->lead;

    if ((lead->flags & ~(unsigned)STATS_BYTES) != (STATS_VALUES | STATS_BOUNDED))
        return false;
    /* A bound that may have been cut short cannot tell one value from the next. */
    return value_compare(lead->min, lead->max) == 0 && lead->min.bytes.size < STATS_BOUND_BYTES;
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
