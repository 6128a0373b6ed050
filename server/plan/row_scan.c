#include "plan/row_scan.h"

#include "rows/json_lines.h"
#include "rows/output.h"
#include "rows/scratch.h"
#include "rows/select.h"

enum { TASKS_AT_ONCE = 64, MAX_PARTS = 256 };

static bool fail_too_large(struct error *err)
{
    return fail(err, ERR_TOO_LARGE,
                "the rows take over %zu MiB; give a limit or a narrower filter, or ask for a plan",
                READ_MAX_BYTES / MIB);
}

static bool keep_part(struct row_scan *scan, struct worker *worker, const char *file,
                      struct error *err)
{
    struct bytes *part = ARENA_PUSH(scan->parts_arena, scan->parts, scan->part_count);

    if (!scratch_take(worker, scan->parts_arena, file, part, err))
        return false;
    scan->part_bytes += part->size;
    if (scan->part_bytes > READ_MAX_BYTES)
        return fail_too_large(err);
    return true;
}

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
    int64_t written;

    if (!scan_task_stage(workspace, reader->recipe.lineage, task, &input, err))
        return false;
    if (!narrow_selection(workspace, &input, &reader->visibility.rows, &order.selection, err))
        return false;
    input.schema = reader->recipe.schema;
    if (!narrow_selection(workspace, &input, &scan->filter, &order.selection, err))
        return false;
    if (order.selection.data && order.selection.size == 0) /* no row is left */
        return true;
    input.schema = scan->schema;
    if (!rows_copy(workspace.worker, workspace.arena, &order, &written, err))
        return false;
    scan->rows_wanted -= written;
    return written == 0 || keep_part(scan, workspace.worker, order.output, err);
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

/* Writes the parts as one file, and forgets them. */
static bool write_joined(struct row_scan *scan, struct worker *worker, struct arena *scratch,
                         const char *output, struct error *err)
{
    struct source *sources = ARENA_ARRAY(scratch, struct source, scan->part_count);
    const struct input input = {scan->schema, sources, scan->part_count};
    const struct copy_spec order = {.input = &input, .output = output};
    int64_t written;

    for (size_t i = 0; i < scan->part_count; i++)
        if (!scratch_give(worker, scratch, scan->parts[i], &sources[i].file, err))
            return false;
    arena_reset(scan->parts_arena);
    scan->part_count = 0;
    scan->part_bytes = 0;
    return rows_copy(worker, scratch, &order, &written, err);
}

static bool join_parts(struct job *job, struct worker *worker, struct arena *scratch,
                       struct error *err)
{
    struct row_scan *scan = CONTAINER_OF(job, struct row_scan, job);
    const char *joined = scratch_name(scratch, "parquet");

    if (!write_joined(scan, worker, scratch, joined, err))
        return false;
    return keep_part(scan, worker, joined, err);
}

static bool keep_as_parquet(struct row_scan *scan, struct worker *worker, struct arena *scratch,
                            const char *joined, struct error *err)
{
    if (!output_finish(worker, scratch, joined, scan->schema, err))
        return false;
    return keep_part(scan, worker, joined, err);
}

static bool keep_as_json(struct row_scan *scan, struct worker *worker, struct arena *scratch,
                         const char *joined, struct error *err)
{
    const char *lines = scratch_name(scratch, "ndjson");

    if (!output_check(worker, scratch, joined, scan->schema, err))
        return false;
    if (!rows_write_json(worker, scratch, &INPUT_OF(scan->schema, joined), lines, READ_MAX_BYTES,
                         err))
        return err->code == ERR_TOO_LARGE ? fail_too_large(err) : false;
    return keep_part(scan, worker, lines, err);
}

static bool write_result(struct job *job, struct worker *worker, struct arena *scratch,
                         struct error *err)
{
    struct row_scan *scan = CONTAINER_OF(job, struct row_scan, job);
    const char *joined = scratch_name(scratch, "parquet");

    if (!write_joined(scan, worker, scratch, joined, err))
        return false;

    bool ok = scan->as_json ? keep_as_json(scan, worker, scratch, joined, err)
                            : keep_as_parquet(scan, worker, scratch, joined, err);
    if (ok)
        scan->result = scan->parts[0];
    return ok;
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

    job->bytes = (int64_t)scan->part_bytes;
    if (scan->rows_wanted == 0 || scan->next_task == scan->task_count) {
        job->run = write_result;
    } else if (scan->part_count == MAX_PARTS) {
        job->run = join_parts;
    } else {
        job->run = read_next_task;
        job->bytes = scan_task_bytes(&scan->tasks[scan->next_task]);
    }
}

bool row_scan_advance(struct row_scan *scan, struct caller *caller, struct latch *latch,
                      struct error *err)
{
    const struct plan_reader *reader = &scan->plan.reader;

    *err = scan->job.error;
    if (err->code)
        return false;
    scan->is_done = scan->job.run == write_result;
    if (scan->is_done)
        return true;
    if (!scan->parts_arena) {
        scan->parts_arena = arena_child(caller->arena);
        scan->batch = arena_child(caller->arena);
    }
    if (!find_next_task(scan, &caller->db, err))
        return false;
    choose_next_job(scan);
    worker_pool_submit(reader->backend->workers, &scan->job, reader->principal, latch);
    return true;
}
