/* Scans the files that have no statistics yet, as sql/functions/files.sql describes. */
#include "maintain/pass.h"

#include "metadata/files.h"
#include "metadata/live_rows.h"

/* Shorter than other steps' turns: an upgrade gives every table a backlog at once. */
#define TURN (5 * SECOND)

enum { FILES_AT_ONCE = 256 };

static bool scan(struct pass *pass, const void *argument, struct error *err)
{
    struct input staged = {pass->schema->root};
    const struct scan_task *task = argument;

    return scan_task_stage(pass_workspace(pass), pass->lineage, task, &staged, err) &&
           scan_task_measure(pass_workspace(pass), pass->lineage, task, &staged, NULL, err);
}

/* A file that cannot be read is listed as such, and the others go on without it. */
static bool scan_or_report(struct pass *pass, const struct scan_task *task, struct error *err)
{
    struct error cause;

    if (pass_run(pass, scan, task, &cause))
        return true;
    if (cause.code == ERR_WORKER_FAILED && !*pass->is_stopping) {
        if (pass_run(pass, scan, task, &cause))
            return true;
        if (cause.code == ERR_WORKER_FAILED && !*pass->is_stopping) /* for the second time */
            cause.code = ERR_UNREADABLE_FILE;
    }
    if (!scan_task_is_at_fault(cause.code))
        return scan_task_blame(task, &cause, err);
    return meta_report_unreadable(&pass->db, pass->lineage, &task->slices->file, cause.detail, err);
}

static bool measure_file(struct pass *pass, const void *argument, struct error *err)
{
    struct ordinals ordinals = {0};
    struct scan_task task = {0};

    ordinals_add(pass->arena, &ordinals, *(const int64_t *)argument);
    if (!meta_read_slices(&pass->db, pass->arena, pass->lineage, AS_WRITTEN, ordinals, &task.slices,
                          &task.count, err))
        return false;
    if (task.count == 0 || task.slices->file.is_measured) /* since it was listed */
        return true;
    return catalog_mapping(pass->backend->catalog, &pass->db, task.slices->file.mapping,
                           pass->arena, &task.slices->mapping, err) &&
           scan_or_report(pass, &task, err);
}

/* Only those that the head knows of: a later one may have columns that its schema lacks. */
bool measure_table(struct pass *pass, struct error *err)
{
    int64_t next = 0;
    struct ordinals files;

    pass->deadline = MIN(pass->deadline, clock_monotonic() + TURN);
    do {
        if (!meta_list_unmeasured(&pass->db, pass->arena, pass->lineage, next,
                                  pass->head.next_ordinal, FILES_AT_ONCE, &files, err))
            return false;
        for (size_t i = 0; i < files.count; i++) {
            int64_t ordinal = files.items[i];

            if (pass_is_over(pass))
                return true;
            if (!pass_run(pass, measure_file, &ordinal, err))
                return false;
            next = ordinal + 1;
        }
    } while (files.count == FILES_AT_ONCE);
    return true;
}
