#include "plan/read.h"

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

static bool keep_part(struct reading *reading, struct worker *worker, const char *file,
                      struct error *err)
{
    struct bytes *part = ARENA_PUSH(reading->parts_arena, reading->parts, reading->part_count);

    if (!scratch_take(worker, reading->parts_arena, file, part, err))
        return false;
    reading->part_bytes += part->size;
    if (reading->part_bytes > READ_MAX_BYTES)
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
static bool copy_rows(struct reading *reading, struct workspace workspace,
                      const struct scan_task *task, struct error *err)
{
    const struct plan_reader *reader = &reading->plan.reader;
    struct input input = {.schema = reader->recipe.current};
    struct copy_order order = {
        .input = &input,
        .selection = scan_task_selection(workspace.arena, task),
        .output = scratch_name(workspace.arena, "parquet"),
        .within.end = reading->rows_wanted,
    };
    int64_t written;

    if (!scan_task_stage(workspace, reader->recipe.lineage, task, &input, err))
        return false;
    if (!narrow_selection(workspace, &input, &reader->visibility.rows, &order.selection, err))
        return false;
    input.schema = reader->recipe.schema;
    if (!narrow_selection(workspace, &input, &reading->filter, &order.selection, err))
        return false;
    if (order.selection.data && order.selection.size == 0) /* no row is left */
        return true;
    input.schema = reading->schema;
    if (!rows_copy(workspace.worker, workspace.arena, &order, &written, err))
        return false;
    reading->rows_wanted -= written;
    return written == 0 || keep_part(reading, workspace.worker, order.output, err);
}

static bool read_next_task(struct job *job, struct worker *worker, struct arena *scratch,
                           struct error *err)
{
    struct reading *reading = CONTAINER_OF(job, struct reading, job);
    const struct plan_reader *reader = &reading->plan.reader;
    const struct scan_task *task = &reading->tasks[reading->next_task++];
    struct db db = {reader->backend->database};
    const struct workspace workspace = {
        .backend = reader->backend, .worker = worker, .db = &db, .arena = scratch};

    bool ok = copy_rows(reading, workspace, task, err);
    if (!ok) {
        scan_task_report(&db, reader->recipe.lineage, task, err);
        scan_task_blame(task, err, err);
    }
    db_release(&db);
    return ok;
}

/* Writes the parts as one file, and forgets them. */
static bool write_joined(struct reading *reading, struct worker *worker, struct arena *scratch,
                         const char *output, struct error *err)
{
    struct source *sources = ARENA_ARRAY(scratch, struct source, reading->part_count);
    const struct input input = {reading->schema, sources, reading->part_count};
    const struct copy_order order = {.input = &input, .output = output};
    int64_t written;

    for (size_t i = 0; i < reading->part_count; i++)
        if (!scratch_give(worker, scratch, reading->parts[i], &sources[i].file, err))
            return false;
    arena_reset(reading->parts_arena);
    reading->part_count = 0;
    reading->part_bytes = 0;
    return rows_copy(worker, scratch, &order, &written, err);
}

static bool join_parts(struct job *job, struct worker *worker, struct arena *scratch,
                       struct error *err)
{
    struct reading *reading = CONTAINER_OF(job, struct reading, job);
    const char *joined = scratch_name(scratch, "parquet");

    if (!write_joined(reading, worker, scratch, joined, err))
        return false;
    return keep_part(reading, worker, joined, err);
}

static bool keep_as_parquet(struct reading *reading, struct worker *worker, struct arena *scratch,
                            const char *joined, struct error *err)
{
    if (!output_finish(worker, scratch, joined, reading->schema, err))
        return false;
    return keep_part(reading, worker, joined, err);
}

static bool keep_as_json(struct reading *reading, struct worker *worker, struct arena *scratch,
                         const char *joined, struct error *err)
{
    const char *lines = scratch_name(scratch, "ndjson");

    if (!output_check(worker, scratch, joined, reading->schema, err))
        return false;
    if (!rows_write_json(worker, scratch, &INPUT_OF(reading->schema, joined), lines, READ_MAX_BYTES,
                         err))
        return err->code == ERR_TOO_LARGE ? fail_too_large(err) : false;
    return keep_part(reading, worker, lines, err);
}

static bool write_result(struct job *job, struct worker *worker, struct arena *scratch,
                         struct error *err)
{
    struct reading *reading = CONTAINER_OF(job, struct reading, job);
    const char *joined = scratch_name(scratch, "parquet");

    if (!write_joined(reading, worker, scratch, joined, err))
        return false;

    bool ok = reading->as_json ? keep_as_json(reading, worker, scratch, joined, err)
                               : keep_as_parquet(reading, worker, scratch, joined, err);
    if (ok)
        reading->result = reading->parts[0];
    return ok;
}

/* Walks on until there is a scan task to read, unless no more rows are wanted or to be had. */
static bool find_next_task(struct reading *reading, struct db *db, struct error *err)
{
    struct walk *walk = plan_walk(&reading->plan);

    while (reading->rows_wanted && reading->next_task == reading->task_count &&
           !walk_is_done(walk)) {
        arena_reset(reading->batch);
        reading->next_task = 0;
        if (!walk_next(walk, db, reading->batch, TASKS_AT_ONCE, &reading->tasks,
                       &reading->task_count, err))
            return false;
    }
    return true;
}

static void choose_next_job(struct reading *reading)
{
    struct job *job = &reading->job;

    job->bytes = (int64_t)reading->part_bytes;
    if (reading->rows_wanted == 0 || reading->next_task == reading->task_count) {
        job->run = write_result;
    } else if (reading->part_count == MAX_PARTS) {
        job->run = join_parts;
    } else {
        job->run = read_next_task;
        job->bytes = scan_task_bytes(&reading->tasks[reading->next_task]);
    }
}

bool reading_advance(struct reading *reading, struct caller *caller, struct latch *latch,
                     struct error *err)
{
    const struct plan_reader *reader = &reading->plan.reader;

    *err = reading->job.error;
    if (err->code)
        return false;
    reading->is_done = reading->job.run == write_result;
    if (reading->is_done)
        return true;
    if (!reading->parts_arena) {
        reading->parts_arena = arena_child(caller->arena);
        reading->batch = arena_child(caller->arena);
    }
    if (!find_next_task(reading, &caller->db, err))
        return false;
    choose_next_job(reading);
    worker_pool_submit(reader->backend->workers, &reading->job, reader->principal, latch);
    return true;
}
