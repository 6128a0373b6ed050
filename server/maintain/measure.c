/* Scans the files that have no statistics yet, as sql/014_measuring.sql describes. */
#include "maintain/pass.h"

/* Shorter than other steps' turns: an upgrade gives every table a backlog at once. */
#define TURN (5 * SECOND)

enum { FILES_AT_ONCE = 256 };

static bool scan(struct pass *pass, const void *argument, struct error *err)
{
    struct input staged = {pass->schema->root};
    const struct scan_task *task = argument;

    return scan_task_stage(pass->backend, pass->worker, &pass->db, pass->table, task, &staged,
                           err) &&
           scan_task_measure(pass->worker, &pass->db, pass->table, task, &staged, NULL, err);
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
    return files_report(&pass->db, pass->table, &task->slices->file, cause.detail, err);
}

static bool measure_file(struct pass *pass, const void *argument, struct error *err)
{
    struct param_array ordinals = param_array_new(pass->arena, SQL_BIGINT);
    struct scan_task task = {0};

    param_array_add(&ordinals, param_bigint(*(const int64_t *)argument));
    if (!files_alive(&pass->db, pass->table, AS_WRITTEN, &ordinals, &task.slices, &task.count, err))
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
    struct row rows;

    pass->deadline = MIN(pass->deadline, clock_monotonic() + TURN);
    do {
        if (!db_query(&pass->db, "SELECT * FROM files_to_measure($1, $2, $3) ORDER BY 1 LIMIT $4",
                      PARAMS(param_integer(pass->table), param_bigint(next),
                             param_bigint(pass->head.next_ordinal), param_bigint(FILES_AT_ONCE)),
                      &rows, err))
            return false;
        while (row_next(&rows)) {
            int64_t ordinal = row_bigint(&rows);

            if (pass_is_over(pass))
                return true;
            if (!pass_run(pass, measure_file, &ordinal, err))
                return false;
            next = ordinal + 1;
        }
    } while (row_count(&rows) == FILES_AT_ONCE);
    return true;
}
