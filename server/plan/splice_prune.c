#include "plan/splice_prune.h"

#include "parquet/mapping.h"

bool base_group_may_match(const struct plan_reader *reader, const struct piece *base, size_t group)
{
    if (predicate_is_true(&reader->raw_filter) || !base->stored->is_regrouped)
        return true;
    return row_groups_may_match(&base->stored->footer, group, group + 1, &reader->raw_filter,
                                reader->filter_columns);
}

bool overlay_may_match(struct arena *arena, const struct plan_reader *reader,
                       const struct piece *overlay, struct group_runs runs)
{
    const struct footer *footer = &overlay->stored->footer;
    struct column_set own = {0};

    for (size_t i = 0; i < reader->filter_columns.count; i++)
        if (mapping_find(footer->root, reader->filter_columns.items[i]))
            column_set_add(arena, &own, reader->filter_columns.items[i]);
    if (own.count == 0)
        return true;
    for (const struct group_run *run = runs.items; run < runs.items + runs.count; run++)
        if (!run->needs_patch &&
            row_groups_may_match(footer, footer_group_at(footer, run->range.start),
                                 footer_group_at(footer, run->range.end), &reader->filter, own))
            return true;
    return false;
}

bool patch_may_match(const struct plan_reader *reader, const struct piece *patch)
{
    const struct footer *footer = &patch->stored->footer;

    return row_groups_may_match(footer, 0, footer->group_count, &reader->filter,
                                reader->filter_columns);
}
