#include "maintain/pass.h"

#include "base/log.h"
#include "base/metrics.h"

#define TURN (20 * SECOND)

enum { ROWS_AT_ONCE = 2000 };

bool pass_is_over(struct pass *pass)
{
    bool is_over = *pass->is_stopping || clock_monotonic() > pass->deadline;

    pass->has_more |= is_over;
    return is_over;
}

bool pass_run(struct pass *pass,
              bool (*step)(struct pass *pass, const void *argument, struct error *err),
              const void *argument, struct error *err)
{
    struct arena *outer = pass->arena;

    pass->arena = pass->db.arena = arena_new();

    bool ok = step(pass, argument, err);
    db_release(&pass->db);
    worker_clear(pass->worker);
    arena_free(pass->arena);
    pass->arena = pass->db.arena = outer;
    return ok;
}

/* `sql` is a constant, which takes the table and a number of rows and says if there are more. */
static bool repeat_until_done(struct pass *pass, const char *sql, struct error *err)
{
    struct row row;

    do {
        if (!db_query_row(&pass->db, sql,
                          PARAMS(param_integer(pass->table), param_integer(ROWS_AT_ONCE)), &row,
                          err))
            return false;
    } while (row_boolean(&row) && !pass_is_over(pass));
    return true;
}

static bool expire_history(struct pass *pass, struct error *err)
{
    return repeat_until_done(pass, "SELECT expire_history($1, $2)", err);
}

static void log_failure(const struct pass *pass, const struct error *failure)
{
    log_event(LOG_WARNING, "maintenance_failed", log_number("table_id", pass->table),
              log_text("cause", failure->detail));
}

/* Each step has a turn of its own and runs whatever became of the last, so none starves another. */
static bool run_steps(struct pass *pass, struct error *err)
{
    bool (*const steps[])(struct pass *, struct error *) = {
        scrub_table, expire_history, measure_table, compact_table, build_zone_maps};
    struct error failure;
    bool ok = true;

    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        pass->deadline = clock_monotonic() + TURN;
        if (steps[i](pass, &failure))
            continue;
        db_release(&pass->db);
        if (failure.code == ERR_STALE || *pass->is_stopping) {
            pass->has_more = true;
        } else if (ok) {
            *err = failure;
            ok = false;
        } else {
            log_failure(pass, &failure); /* the table's status has room only for the first */
        }
    }
    return ok;
}

static bool tend(struct pass *pass, struct error *err)
{
    struct row row;

    if (!db_query(&pass->db,
                  "SELECT CASE WHEN dropped_at IS NOT NULL THEN begin_purge(id) END, is_purged,"
                  " revision, file_size FROM tables WHERE id = $1",
                  PARAMS(param_integer(pass->table)), &row, err))
        return false;
    if (!row_next(&row))
        return true;
    if (row_boolean(&row))
        return repeat_until_done(pass, "SELECT purge_table($1, $2)", err);
    if (row_boolean(&row)) /* its last readers still have time */
        return true;
    pass->revision = row_integer(&row);
    pass->file_size = row_bigint(&row);
    return history_state(&pass->db, pass->table, POINT_HEAD, &pass->head, err) &&
           catalog_schema(pass->backend->catalog, &pass->db, pass->table, pass->head.schema_version,
                          pass->arena, &pass->schema, err) &&
           run_steps(pass, err);
}

static bool make_pass(struct pass *pass, struct error *err)
{
    struct error failure;
    struct row row;

    if (!db_query_row(&pass->db, "SELECT begin_pass($1)", PARAMS(param_integer(pass->table)), &row,
                      err))
        return false;
    counter_add(COUNTER_MAINTENANCE_PASSES, 1);

    bool ok = tend(pass, &failure);
    db_release(&pass->db);
    if (!ok) {
        counter_add(COUNTER_MAINTENANCE_FAILURES, 1);
        log_failure(pass, &failure);
    }
    return db_query(&pass->db, "SELECT end_pass($1, $2, $3, $4, $5, $6)",
                    PARAMS(param_integer(pass->table), param_bigint(row_bigint(&row)),
                           param_boolean(pass->has_more), param_boolean(pass->has_changed),
                           param_text(ok ? NULL : error_public_detail(&failure)),
                           param_boolean(!ok && failure.code == ERR_UNAVAILABLE)),
                    NULL, err);
}

/* The claim is a lock in a transaction of its own, so it ends with this daemon, however that does.
 */
bool tend_next_table(const struct backend *backend, struct worker *worker,
                     const atomic_bool *is_stopping, bool *found, struct error *err)
{
    struct arena *arena = arena_new();
    struct db claim = {backend->database, arena};
    struct pass pass = {backend,    worker, arena, claim, .deadline = clock_monotonic() + TURN,
                        is_stopping};
    struct row row;

    bool ok =
        db_begin(&claim, err) && db_query_row(&claim, "SELECT claim_table()", NO_PARAMS, &row, err);
    *found = ok && (pass.table = row_integer(&row)) != 0;
    ok = ok && (!*found || make_pass(&pass, err));
    db_release(&pass.db);
    db_release(&claim);
    arena_free(arena);
    return ok;
}
