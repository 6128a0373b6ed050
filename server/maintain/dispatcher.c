#include "maintain/dispatcher.h"

#include "base/clock.h"
#include "base/ticker.h"
#include "maintain/phases.h"
#include "maintain/round.h"
#include "metadata/passes.h"

#define INTERVAL SECOND

struct dispatcher {
    const struct backend *backend;
    int64_t compact_after;
    struct error last_failure;
};

/* A table that is due comes first, since an offer has a daemon to do it already. */
static bool claim_and_work(struct db *claim, struct workspace workspace,
                           const atomic_bool *is_stopping, bool *found, struct error *err)
{
    struct claimed_offer claimed;
    struct lineage lineage;

    if (!meta_claim_due_lineage(claim, workspace.db, workspace.arena, &lineage, found, err))
        return false;
    if (*found)
        return phases_run(workspace, lineage, is_stopping, err);
    if (!meta_claim_offer(claim, workspace.db, workspace.arena, &claimed, found, err))
        return false;
    return !*found || phases_help(workspace, &claimed, is_stopping, found, err);
}

/*
 * `found` is false if there is nothing to do, or if this daemon has failed to help and should
 * pause. The claim is a lock in a transaction of its own, so it ends even if this daemon dies.
 */
static bool do_next_work(const struct backend *backend, struct worker *worker,
                         const atomic_bool *is_stopping, bool *found, struct error *err)
{
    struct db claim = {backend->database}, db = {backend->database};
    struct workspace workspace = {
        .backend = backend, .worker = worker, .db = &db, .arena = arena_new()};

    *found = false;

    bool ok = claim_and_work(&claim, workspace, is_stopping, found, err);
    db_release(&db);
    db_release(&claim);
    arena_free(workspace.arena);
    return ok;
}

static int64_t dispatch(const struct tick *tick)
{
    struct dispatcher *dispatcher = tick->argument;
    struct worker *worker = worker_pool_spare(dispatcher->backend->workers);
    struct db db = {dispatcher->backend->database};
    bool found = false;
    struct error err;

    bool ok = meta_drain_maintenance_queue(&db, dispatcher->compact_after, &err);
    db_release(&db);
    worker->is_cancelled = tick->is_stopping;

    int64_t drain_again_at = clock_monotonic() + INTERVAL;
    while (ok && !*tick->is_stopping) {
        ok = do_next_work(dispatcher->backend, worker, tick->is_stopping, &found, &err);
        if (!found || clock_monotonic() > drain_again_at)
            break;
    }
    round_report("scheduling_failed", ok ? NULL : &err, &dispatcher->last_failure);
    if (ok && found)
        return 0;
    worker_stop(worker); /* an idle DuckDB gives little memory back */
    return INTERVAL;
}

void dispatcher_start(struct arena *arena, const struct backend *backend, int64_t compact_after)
{
    struct dispatcher *dispatcher = ARENA_NEW(arena, struct dispatcher);

    *dispatcher = (struct dispatcher){.backend = backend, .compact_after = compact_after};
    ticker_start(arena, "tarn-tend", dispatch, dispatcher);
}
