#include "plan/row_scan.h"

#include "plan/stage_part.h"
#include "rows/scratch.h"
#include "rows/select.h"

enum { TASKS_AT_ONCE = 64 };

/* Removes the rows that do not match from a row selection. */
static bool narrow_selection(struct workspace workspace, const struct input *input,
                             const struct predicate *predicate, struct bytes *selection,
                             struct error *err)
{
    struct bytes found;

    if (predicate_is_true(predicate))
        return true;
    if (!rows_select(workspace.worker, workspace.arena, input, predicate, NULL, &found, err))
        return false;
    *selection = found.size ? row_selection_within(workspace.arena, *selection, found) : found;
    return true;
}

/* Policies test the raw values in the current schema, and the filter those that the reader gets. */
static bool copy_rows(struct row_scan *scan, struct workspace workspace,
                      const struct scan_task *task, struct error *err)
{
    const struct plan_reader *reader = &scan->plan.reader;
    struct input input = {.schema = reader->recipe.current};
    struct copy_spec order = {
        .input = &input,
        .selection = scan_task_selection(workspace.arena, task),
        .output = scratch_name(workspace.arena, "parquet"),
        .within.end = scan->rows_wanted,
    };
    struct stage_needs needs = {.rows = &reader->wanted};
    int64_t written;

    column_set_add_schema(workspace.arena, &needs.columns, scan->schema);
    column_set_add_tested(workspace.arena, &needs.columns, &scan->filter);
    column_set_add_tested(workspace.arena, &needs.columns, &reader->visibility.rows);
    if (!scan_task_stage_part(workspace, reader->recipe.lineage, task, needs, &input, err))
        return false;
    if (input.count == 0)
        return true;
    if (!narrow_selection(workspace, &input, &reader->visibility.rows, &order.selection, err))
        return false;
    input.schema = reader->shown;
    if (!narrow_selection(workspace, &input, &scan->filter, &order.selection, err))
        return false;
    if (order.selection.data && order.selection.size == 0) /* no row is left */
        return true;
    input.schema = scan->schema;
    if (!rows_copy(workspace.worker, workspace.arena, &order, &written, err))
        return false;
    scan->rows_wanted -= written;
    return written == 0 || row_output_add(&scan->output, workspace.worker, workspace.arena,
                                          order.output, written, err);
}

static bool read_next_task(struct job *job, struct worker *worker, struct arena *scratch,
                           struct error *err)
{
    struct row_scan *scan = CONTAINER_OF(job, struct row_scan, job);
    const struct plan_reader *reader = &scan->plan.reader;
    const struct scan_task *task = &scan->tasks[scan->next_task++];
    struct db db = {reader->backend->database};
    const struct workspace workspace = {
        .backend = reader->backend, .worker = worker, .db = &db, .arena = scratch};

    bool ok = copy_rows(scan, workspace, task, err);
    if (!ok) {
        scan_task_report(&db, reader->recipe.lineage, task, err);
        scan_task_blame(task, err, err);
    }
    db_release(&db);
    return ok;
}

static bool has_read_all(const struct row_scan *scan)
{
    return scan->rows_wanted == 0 || scan->next_task == scan->task_count;
}

static bool write_part(struct job *job, struct worker *worker, struct arena *scratch,
                       struct error *err)
{
    struct row_scan *scan = CONTAINER_OF(job, struct row_scan, job);

    return row_output_write(&scan->output, worker, scratch, has_read_all(scan), err);
}

/* Walks on until there is a scan task to read, unless no more rows are wanted or to be had. */
static bool find_next_task(struct row_scan *scan, struct db *db, struct error *err)
{
    struct walk *walk = plan_walk(&scan->plan);

    while (scan->rows_wanted && scan->next_task == scan->task_count && !walk_is_done(walk)) {
        arena_reset(scan->batch);
        scan->next_task = 0;
        if (!walk_next(walk, db, scan->batch, TASKS_AT_ONCE, &scan->tasks, &scan->task_count, err))
            return false;
    }
    return true;
}

static void choose_next_job(struct row_scan *scan)
{
    struct job *job = &scan->job;

    if (has_read_all(scan) || row_output_has_batch(&scan->output)) {
        job->run = write_part;
        job->bytes = (int64_t)scan->output.find_bytes;
    } else {
        job->run = read_next_task;
        job->bytes = scan_task_bytes(&scan->tasks[scan->next_task]);
    }
}

bool row_scan_advance(struct row_scan *scan, struct caller *caller, struct latch *latch,
                      struct byte_run *part, bool *is_done, struct error *err)
{
    const struct plan_reader *reader = &scan->plan.reader;
    bool has_part = scan->job.run == write_part;

    *err = scan->job.error;
    if (err->code)
        return false;
    scan->job.run = NULL;
    *part = has_part ? scan->output.part : (struct byte_run){0};
    *is_done = has_part && has_read_all(scan) && row_output_is_empty(&scan->output);
    if (part->size > 0 || *is_done)
        return true;

    if (!scan->batch) {
        scan->batch = arena_child(caller->arena);
        scan->output.arena = arena_child(caller->arena);
        scan->output.schema = scan->schema;
    }
    if (!find_next_task(scan, &caller->db, err))
        return false;
    choose_next_job(scan);
    worker_pool_submit(reader->backend->workers, &scan->job, reader->principal, latch);
    return true;
}
