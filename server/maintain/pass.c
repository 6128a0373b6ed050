#include "maintain/pass.h"

#include "base/log.h"
#include "base/metrics.h"
#include "metadata/passes.h"

#define TURN (20 * SECOND)

enum { ROWS_AT_ONCE = 2000 };

struct workspace pass_workspace(struct pass *pass)
{
    return (struct workspace){pass->backend, pass->worker, &pass->db, pass->arena};
}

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

    pass->arena = arena_new();

    bool ok = step(pass, argument, err);
    db_release(&pass->db);
    worker_clear(pass->worker);
    arena_free(pass->arena);
    pass->arena = outer;
    return ok;
}

/* Removes a few rows at a time, so that no lock is held for long. */
static bool repeat_until_done(struct pass *pass, meta_removal *remove_some, struct error *err)
{
    bool has_more;

    do {
        if (!remove_some(&pass->db, pass->lineage, ROWS_AT_ONCE, &has_more, err))
            return false;
    } while (has_more && !pass_is_over(pass));
    return true;
}

static bool expire_history(struct pass *pass, struct error *err)
{
    return repeat_until_done(pass, meta_expire_history, err);
}

static void log_failure(const struct pass *pass, const struct error *failure)
{
    log_event(LOG_WARNING, "maintenance_failed", log_number("table_id", pass->lineage.relation_id),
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
    struct pass_subject subject;
    bool found;

    if (!meta_read_pass_subject(&pass->db, pass->lineage, &subject, &found, err))
        return false;
    if (!found)
        return true;
    if (subject.is_due_for_purge)
        return repeat_until_done(pass, meta_purge_some, err);
    if (subject.is_purged) /* its last readers still have time */
        return true;
    pass->revision = subject.revision;
    pass->file_size = subject.file_size;
    if (!meta_read_snapshot(&pass->db, pass->lineage, POINT_HEAD, &pass->head, err))
        return false;
    if (!catalog_schema(pass->backend->catalog, &pass->db, pass->lineage, pass->head.schema_version,
                        pass->arena, &pass->schema, err))
        return false;
    return run_steps(pass, err);
}

static bool make_pass(struct pass *pass, struct error *err)
{
    struct pass_outcome outcome = {0};
    struct error failure;

    if (!meta_begin_pass(&pass->db, pass->lineage, &outcome.seen_calls, err))
        return false;
    counter_add(COUNTER_MAINTENANCE_PASSES, 1);

    bool ok = tend(pass, &failure);
    db_release(&pass->db);
    if (!ok) {
        counter_add(COUNTER_MAINTENANCE_FAILURES, 1);
        log_failure(pass, &failure);
        outcome.failure = error_public_detail(&failure);
        outcome.is_outage = failure.code == ERR_UNAVAILABLE;
    }
    outcome.has_more = pass->has_more;
    outcome.has_changed = pass->has_changed;
    return meta_end_pass(&pass->db, pass->lineage, &outcome, err);
}

/* The claim is a lock in a transaction of its own, so it ends with this daemon, however that does.
 */
bool tend_next_table(const struct backend *backend, struct worker *worker,
                     const atomic_bool *is_stopping, bool *found, struct error *err)
{
    struct arena *arena = arena_new();
    struct db claim = {backend->database};
    struct pass pass = {backend,    worker, arena, claim, .deadline = clock_monotonic() + TURN,
                        is_stopping};

    *found = false;

    bool ok = db_begin(&claim, err) && meta_claim_due_lineage(&claim, &pass.lineage, found, err);
    ok = ok && (!*found || make_pass(&pass, err));
    db_release(&pass.db);
    db_release(&claim);
    arena_free(arena);
    return ok;
}
