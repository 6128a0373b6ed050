#include "plan/stage_part.h"

#include "objects/footer_cache.h"
#include "plan/row_choice.h"
#include "rows/stage.h"

/* Only a regrouped file's row groups have been measured. A client's bounds could lose a row. */
static struct row_set needed_rows(struct workspace workspace, const struct file_slice *slice,
                                  const struct stored_footer *stored,
                                  const struct predicate *predicate)
{
    struct arena *arena = workspace.arena;
    struct column_set tested = {0};

    column_set_add_tested(arena, &tested, predicate);
    if (!stored->is_regrouped || tested.count == 0)
        return slice->rows;

    const struct group_index *index = group_index_get(workspace.backend->footers, slice->file.key,
                                                      &stored->footer, tested, arena);
    struct group_matches groups = group_index_search(index, arena, predicate);
    return row_set_and(arena, slice->rows, rows_of_groups(arena, &stored->footer, groups));
}

bool scan_task_stage_part(struct workspace workspace, struct lineage lineage,
                          const struct scan_task *task, struct stage_needs needs,
                          struct input *input, struct error *err)
{
    const struct backend *backend = workspace.backend;
    const struct file_slice *slice = task->slices;
    const struct stored_parquet object = {slice->file.key, slice->mapping->root,
                                          slice->file.is_compacted};
    const struct stored_footer *stored;

    if (slice->file.is_inline || slice->mapping->root->needs_worker)
        return scan_task_stage(workspace, lineage, task, input, err);
    if (!footer_cache_get(backend->footers, backend->store, &object, workspace.arena, &stored, err))
        return false;
    if (!stored->can_be_spliced || stored->footer.rows != slice->file.rows)
        return scan_task_stage(workspace, lineage, task, input, err);

    const struct file_part part = {needs.columns,
                                   needed_rows(workspace, slice, stored, needs.rows)};
    struct source *source = ARENA_NEW(workspace.arena, struct source);
    input->sources = source;
    input->count = part.rows.count > 0;
    return input->count == 0 || worker_stage_part(workspace.worker, workspace.arena, backend->store,
                                                  object.key, &stored->footer, part, source, err);
}
