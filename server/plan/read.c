#include "plan/read.h"

#include "rows/json_lines.h"
#include "rows/output.h"
#include "rows/scratch.h"
#include "rows/select.h"

enum { TASKS_AT_ONCE = 64, MAX_PARTS = 256 };

static bool too_large(struct error *err)
{
    return fail(err, ERR_TOO_LARGE,
                "the rows take over %zu MiB; give a limit or a narrower filter, or ask for a plan",
                READ_MAX_BYTES / MIB);
}

static bool keep_part(struct reading *r, struct worker *worker, const char *file, struct error *err)
{
    struct bytes *part = ARENA_PUSH(r->home, r->parts, r->part_count);

    return scratch_take(worker, r->home, file, part, err) &&
           ((r->bytes += part->size) <= READ_MAX_BYTES || too_large(err));
}

static bool narrow(struct worker *worker, struct arena *arena, const struct input *input,
                   const struct predicate *predicate, struct bytes *selection, struct error *err)
{
    struct bytes found;

    if (predicate_is_true(predicate))
        return true;
    if (!rows_select(worker, arena, input, predicate, NULL, &found, err))
        return false;
    *selection = found.size ? row_selection_within(arena, *selection, found) : found;
    return true;
}

/* Policies go by the real values in today's columns, and the filter by what the reader gets. */
static bool copy_rows(struct reading *r, struct workspace space, const struct scan_task *task,
                      struct error *err)
{
    const struct plan_reader *reader = &r->plan.reader;
    struct input input = {reader->recipe.current};
    struct copy_order order = {&input, scan_task_selection(space.arena, task),
                               .output = scratch_name(space.arena, "parquet"),
                               .within.end = r->rows_wanted};
    int64_t written;

    if (!scan_task_stage(space, reader->recipe.lineage, task, &input, err) ||
        !narrow(space.worker, space.arena, &input, &reader->visibility.rows, &order.selection, err))
        return false;
    input.schema = reader->recipe.schema;
    if (!narrow(space.worker, space.arena, &input, &r->filter, &order.selection, err))
        return false;
    if (order.selection.data && order.selection.size == 0)
        return true;
    input.schema = r->schema;
    if (!rows_copy(space.worker, space.arena, &order, &written, err))
        return false;
    r->rows_wanted -= written;
    return written == 0 || keep_part(r, space.worker, order.output, err);
}

static bool read_task(struct job *job, struct worker *worker, struct arena *scratch,
                      struct error *err)
{
    struct reading *r = (struct reading *)job;
    const struct scan_task *task = &r->tasks[r->next_task++];
    struct db db = {r->plan.reader.backend->database};
    const struct workspace space = {r->plan.reader.backend, worker, &db, scratch};

    bool ok = copy_rows(r, space, task, err) ||
              scan_task_report(&db, r->plan.reader.recipe.lineage, task, err) ||
              scan_task_blame(task, err, err);
    db_release(&db);
    return ok;
}

/* Writes the parts as one file, and forgets them. */
static bool write_joined(struct reading *r, struct worker *worker, struct arena *scratch,
                         const char *output, struct error *err)
{
    struct source *sources = ARENA_ARRAY(scratch, struct source, r->part_count);
    const struct input input = {r->schema, sources, r->part_count};
    int64_t written;

    for (size_t i = 0; i < r->part_count; i++)
        if (!scratch_give(worker, scratch, r->parts[i], &sources[i].file, err))
            return false;
    arena_reset(r->home);
    r->part_count = r->bytes = 0;
    return rows_copy(worker, scratch, &(struct copy_order){&input, .output = output}, &written,
                     err);
}

static bool join_parts(struct job *job, struct worker *worker, struct arena *scratch,
                       struct error *err)
{
    struct reading *r = (struct reading *)job;
    const char *joined = scratch_name(scratch, "parquet");

    return write_joined(r, worker, scratch, joined, err) && keep_part(r, worker, joined, err);
}

static bool finish(struct job *job, struct worker *worker, struct arena *scratch, struct error *err)
{
    struct reading *r = (struct reading *)job;
    const char *joined = scratch_name(scratch, "parquet"), *lines = scratch_name(scratch, "ndjson");

    if (!write_joined(r, worker, scratch, joined, err))
        return false;
    if (!(r->as_json ? output_check : output_finish)(worker, scratch, joined, r->schema, err))
        return false;
    if (r->as_json &&
        !rows_write_json(worker, scratch, &INPUT_OF(r->schema, joined), lines, READ_MAX_BYTES, err))
        return err->code == ERR_TOO_LARGE && too_large(err);
    if (!keep_part(r, worker, r->as_json ? lines : joined, err))
        return false;
    r->result = r->parts[0];
    return true;
}

/* A job for each scan task, so that others get their turns at the workers in between. */
bool reading_advance(struct reading *r, struct caller *caller, struct latch *latch,
                     struct error *err)
{
    struct walk *walk = plan_walk(&r->plan);

    if ((*err = r->job.error).code || (r->is_done = r->job.run == finish))
        return r->is_done && !err->code;
    if (!r->home) {
        r->home = arena_child(caller->arena);
        r->batch = arena_child(caller->arena);
    }
    while (r->rows_wanted && r->next_task == r->task_count && !walk_is_done(walk)) {
        arena_reset(r->batch);
        r->next_task = 0;
        if (!walk_next(walk, &caller->db, r->batch, TASKS_AT_ONCE, &r->tasks, &r->task_count, err))
            return false;
    }
    r->job.run = r->rows_wanted == 0 || r->next_task == r->task_count ? finish
                 : r->part_count == MAX_PARTS                         ? join_parts
                                                                      : read_task;
    r->job.bytes =
        r->job.run == read_task ? scan_task_bytes(&r->tasks[r->next_task]) : (int64_t)r->bytes;
    worker_pool_submit(r->plan.reader.backend->workers, &r->job, r->plan.reader.principal, latch);
    return true;
}
