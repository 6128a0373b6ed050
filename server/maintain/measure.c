#include "maintain/measure.h"

#include "base/clock.h"
#include "metadata/files.h"
#include "metadata/live_rows.h"
#include "plan/scan_task.h"

/* This turn is shorter than the others, because an upgrade gives every table a backlog at once. */
#define TURN (5 * SECOND)

enum { FILES_AT_ONCE = 256 };

static bool scan(const struct pass *pass, struct workspace outer, const struct scan_task *task,
                 struct error *err)
{
    struct workspace step = step_begin(outer);
    struct input staged = {pass->schema->root};

    bool ok = scan_task_stage(step, pass->lineage, task, &staged, err) &&
              scan_task_measure(step, pass->lineage, task, &staged, NULL, err);
    step_end(step);
    return ok;
}

/* A worker may fail for reasons of its own, so a file is blamed only for a second failure. */
static bool scan_or_report(const struct pass *pass, struct workspace workspace,
                           const struct scan_task *task, struct error *err)
{
    struct error cause;

    if (scan(pass, workspace, task, &cause))
        return true;
    if (cause.code == ERR_WORKER_FAILED && !*pass->is_stopping) {
        if (scan(pass, workspace, task, &cause))
            return true;
        if (cause.code == ERR_WORKER_FAILED && !*pass->is_stopping)
            cause.code = ERR_UNREADABLE_FILE;
    }
    if (!scan_task_is_at_fault(cause.code))
        return scan_task_blame(task, &cause, err);
    return meta_report_unreadable(workspace.db, pass->lineage, &task->slices->file, cause.detail,
                                  err);
}

static bool measure_file(const struct pass *pass, struct workspace workspace, int64_t ordinal,
                         struct error *err)
{
    struct ordinals ordinals = {0};
    struct scan_task task = {0};

    ordinals_add(workspace.arena, &ordinals, ordinal);
    if (!meta_read_slices(workspace.db, workspace.arena, pass->lineage, AS_WRITTEN, ordinals,
                          &task.slices, &task.count, err))
        return false;
    if (task.count == 0 || task.slices->file.is_measured) /* it has gone or been measured since */
        return true;
    if (!catalog_mapping(workspace.backend->catalog, workspace.db, task.slices->file.mapping,
                         workspace.arena, &task.slices->mapping, err))
        return false;
    return scan_or_report(pass, workspace, &task, err);
}

/* Only the head's files are measured: a later one may have columns that the head's schema lacks. */
bool measure_table(struct pass *pass, struct workspace workspace, struct error *err)
{
    int64_t next = 0;
    struct ordinals files;

    pass->deadline = MIN(pass->deadline, clock_monotonic() + TURN);
    do {
        if (!meta_list_unmeasured(workspace.db, workspace.arena, pass->lineage, next,
                                  pass->head.next_ordinal, FILES_AT_ONCE, &files, err))
            return false;
        for (size_t i = 0; i < files.count; i++) {
            int64_t ordinal = files.items[i];

            if (pass_must_yield(pass))
                return true;

            struct workspace step = step_begin(workspace);
            bool ok = measure_file(pass, step, ordinal, err);
            step_end(step);
            if (!ok)
                return false;
            next = ordinal + 1;
        }
    } while (files.count == FILES_AT_ONCE);
    return true;
}
