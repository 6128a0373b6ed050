#include "maintain/scheduler.h"

#include <string.h>

#include "base/log.h"
#include "base/metrics.h"
#include "base/ticker.h"
#include "maintain/garbage.h"
#include "maintain/marker.h"
#include "maintain/pass.h"
#include "metadata/extracts.h"
#include "metadata/objects.h"
#include "metadata/passes.h"
#include "metadata/retries.h"

#define INTERVAL SECOND
#define MARKER_INTERVAL (20 * SECOND)

enum { ROWS_AT_ONCE = 10000, SWEEP_STEPS = 3 };

struct scheduler {
    const struct backend *backend;
    struct scheduler_settings settings;
    _Atomic enum standing standing;

    /* The collector's own. The times are monotonic. */
    int64_t marker_due, extracts_due;

    /* How each job's last round failed, if it did. */
    struct error tending_failure, contact_failure, sweep_failures[SWEEP_STEPS];
};

/* `failure` is NULL after a round that went well. A cause that lasts is logged once. */
static void note_round(const char *event, const struct error *failure, struct error *last)
{
    if (!failure) {
        last->code = ERR_NONE;
        return;
    }
    counter_add(COUNTER_MAINTENANCE_FAILURES, 1);
    if (!last->code || strcmp(last->detail, failure->detail) != 0)
        log_event(LOG_WARNING, event, log_text("cause", failure->detail));
    *last = *failure;
}

static int64_t tend_tables(const struct tick *tick)
{
    struct scheduler *scheduler = tick->argument;
    struct worker *worker = worker_pool_spare(scheduler->backend->workers);
    struct db db = {scheduler->backend->database};
    bool found = false;
    struct error err;

    bool ok = meta_drain_maintenance_queue(&db, scheduler->settings.compact_after, &err);
    db_release(&db);
    worker->is_cancelled = tick->is_stopping;
    for (int64_t until = clock_monotonic() + INTERVAL; ok && !*tick->is_stopping;) {
        ok = tend_next_table(scheduler->backend, worker, tick->is_stopping, &found, &err);
        if (!found || clock_monotonic() > until)
            break;
    }
    note_round("scheduling_failed", ok ? NULL : &err, &scheduler->tending_failure);
    if (ok && found)
        return 0;
    worker_stop(worker); /* DuckDB gives little memory back */
    return INTERVAL;
}

static bool judge_marker(struct scheduler *scheduler, struct db *db, struct arena *scratch,
                         struct error *err)
{
    enum standing standing;

    if (!marker_keep(db, scratch, scheduler->backend->store, (int32_t)scheduler->settings.url_ttl,
                     &standing, err))
        return false;
    if (standing == STANDING_FOREIGN && scheduler->standing != standing)
        log_event(LOG_ERROR, "store_not_owned",
                  log_text("cause", "the store's marker is not this database's, so nothing will be "
                                    "deleted; after a restore, a failover or pg_upgrade, stop the "
                                    "daemons and run tarnd new-epoch"));
    scheduler->standing = standing;
    return true;
}

static bool keep_in_touch(struct scheduler *scheduler, struct db *db, struct arena *scratch,
                          struct error *err)
{
    int64_t version, now = clock_monotonic();

    if (!meta_latest_version(db, &version, err))
        return false;
    db_pool_witness(db->pool, version);
    if (now < scheduler->marker_due)
        return true;
    scheduler->marker_due = now + MIN(scheduler->settings.url_ttl * SECOND / 2, MARKER_INTERVAL);
    return meta_declare_url_life(db, scheduler->settings.url_ttl, err) &&
           judge_marker(scheduler, db, scratch, err);
}

/* It reads every extract's row, so it is kept to a hundredth of the time. */
static bool expire_extracts(struct scheduler *scheduler, struct db *db, struct arena *scratch,
                            bool *has_more, struct error *err)
{
    int64_t started_at = clock_monotonic();

    (void)scratch;
    if (started_at < scheduler->extracts_due)
        return true;
    if (!meta_expire_extracts(db, scheduler->backend->extract_life / SECOND,
                              scheduler->settings.extract_budget_mib * (int64_t)MIB, ROWS_AT_ONCE,
                              has_more, err))
        return false;
    scheduler->extracts_due = started_at + (*has_more ? 0 : 100) * (clock_monotonic() - started_at);
    return true;
}

/* The marker is read anew for each batch, on a session that can commit while `db` holds the rows.
 */
static bool delete_garbage(struct scheduler *scheduler, struct db *db, struct arena *scratch,
                           bool *has_more, struct error *err)
{
    struct db beside = {db->pool};
    struct garbage batch;

    if (!scheduler_owns_store(scheduler))
        return true;
    if (!garbage_take(db, scratch, &batch, err))
        return false;

    bool ok = batch.count == 0 || judge_marker(scheduler, &beside, scratch, err);
    db_release(&beside);
    if (!ok || batch.count == 0 || !scheduler_owns_store(scheduler))
        return ok;
    *has_more |= batch.has_more;
    return garbage_delete(db, scratch, scheduler->backend->store, batch, err);
}

static bool expire_uploads_and_keys(struct scheduler *scheduler, struct db *db,
                                    struct arena *scratch, bool *has_more, struct error *err)
{
    bool has_more_keys;

    (void)scratch;
    if (!meta_expire_pending(db, ROWS_AT_ONCE, has_more, err))
        return false;
    if (!meta_expire_idempotency_keys(db, scheduler->settings.key_ttl, ROWS_AT_ONCE, &has_more_keys,
                                      err))
        return false;
    *has_more |= has_more_keys;
    return true;
}

/* Each step runs whatever became of the last. True if one that went well has more to do. */
static bool sweep(struct scheduler *scheduler, struct db *db, struct arena *scratch)
{
    bool (*const steps[SWEEP_STEPS])(struct scheduler *, struct db *, struct arena *, bool *,
                                     struct error *) = {expire_uploads_and_keys, expire_extracts,
                                                        delete_garbage};
    bool goes_on = false;

    for (size_t i = 0; i < SWEEP_STEPS; i++) {
        bool has_more = false;
        struct error err;

        bool ok = steps[i](scheduler, db, scratch, &has_more, &err);
        db_release(db);
        note_round("collection_failed", ok ? NULL : &err, &scheduler->sweep_failures[i]);
        goes_on |= ok && has_more;
    }
    return goes_on;
}

static int64_t collect(const struct tick *tick)
{
    struct scheduler *scheduler = tick->argument;
    struct db db = {scheduler->backend->database};
    struct error err;

    bool ok = keep_in_touch(scheduler, &db, tick->scratch, &err);
    db_release(&db);
    note_round("collection_failed", ok ? NULL : &err, &scheduler->contact_failure);
    return ok && !scheduler->settings.is_off && sweep(scheduler, &db, tick->scratch) ? 0 : INTERVAL;
}

bool scheduler_start(struct arena *arena, const struct backend *backend,
                     struct scheduler_settings settings, struct scheduler **started,
                     struct error *err)
{
    struct scheduler *scheduler = *started = ARENA_NEW(arena, struct scheduler);
    struct db db = {backend->database};

    *scheduler = (struct scheduler){backend, settings};

    bool ok =
        (settings.backup_window < 0 || meta_set_backup_window(&db, settings.backup_window, err)) &&
        keep_in_touch(scheduler, &db, arena, err);
    db_release(&db);
    if (!ok)
        return false;
    ticker_start(arena, "tarn-collect", collect, scheduler);
    if (!settings.is_off)
        ticker_start(arena, "tarn-tend", tend_tables, scheduler);
    return true;
}

bool scheduler_owns_store(const struct scheduler *scheduler)
{
    return scheduler->standing == STANDING_OWNER;
}
