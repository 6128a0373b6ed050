#include "maintain/collector.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/ticker.h"
#include "maintain/garbage.h"
#include "maintain/marker.h"
#include "maintain/round.h"
#include "metadata/extracts.h"
#include "metadata/history.h"
#include "metadata/memos.h"
#include "metadata/objects.h"
#include "metadata/passes.h"
#include "metadata/retries.h"

#define INTERVAL SECOND
#define MARKER_INTERVAL (20 * SECOND)

enum { ROWS_AT_ONCE = 10000 };

/* Only `standing` is read by other threads. */
struct collector {
    const struct backend *backend;
    struct collector_settings settings;
    _Atomic enum standing standing;
    int64_t marker_due, extracts_due; /* monotonic */

    /* How each job failed in the last round, if it did. */
    struct error refresh_failure, uploads_failure, branches_failure, extracts_failure,
        garbage_failure;
};

static bool judge_marker(struct collector *collector, struct db *db, struct arena *scratch,
                         struct error *err)
{
    enum standing standing;

    if (!marker_refresh(db, scratch, router_main(collector->backend->store),
                        (int32_t)collector->settings.url_ttl, &standing, err))
        return false;
    if (standing == STANDING_FOREIGN && collector->standing != standing)
        log_event(LOG_ERROR, "store_not_owned",
                  log_text("cause", "the store's marker is not this database's, so nothing will be "
                                    "deleted; after a restore, a failover or pg_upgrade, stop the "
                                    "daemons and run tarnd new-epoch"));
    collector->standing = standing;
    return true;
}

/* Notes the latest version. When it is time, it also records the URLs' life and the standing. */
static bool refresh(struct collector *collector, struct db *db, struct arena *scratch,
                    struct error *err)
{
    int64_t version, now = clock_monotonic();

    if (!meta_latest_version(db, &version, err))
        return false;
    db_pool_witness(db->pool, version);
    if (now < collector->marker_due)
        return true;
    collector->marker_due = now + MIN(collector->settings.url_ttl * SECOND / 2, MARKER_INTERVAL);
    return meta_declare_url_life(db, collector->settings.url_ttl, err) &&
           judge_marker(collector, db, scratch, err);
}

/* This reads every extract's row, so it is allowed only a hundredth of the collector's time. */
static bool expire_extracts(struct collector *collector, struct db *db, bool *has_more,
                            struct error *err)
{
    int64_t started_at = clock_monotonic();

    if (started_at < collector->extracts_due)
        return true;
    if (!meta_expire_extracts(db, collector->backend->extract_life / SECOND,
                              collector->settings.extract_budget_mib * (int64_t)MIB, ROWS_AT_ONCE,
                              has_more, err))
        return false;

    int64_t elapsed = clock_monotonic() - started_at;
    collector->extracts_due = *has_more ? started_at : started_at + 100 * elapsed;
    return true;
}

/* The marker is judged on a second session, which can commit while `db` holds the batch's rows. */
static bool delete_garbage(struct collector *collector, struct db *db, struct arena *scratch,
                           bool *has_more, struct error *err)
{
    struct db marker_db = {db->pool};
    struct garbage batch;

    /* A batch keeps tables locked for as long as the store takes, and the next follows at once. */
    if (!collector_owns_store(collector) || db_is_upgrade_near(db->pool))
        return true;
    if (!garbage_take(db, scratch, collector->backend->store, &batch, err))
        return false;
    if (batch.count == 0)
        return true;

    bool is_judged = judge_marker(collector, &marker_db, scratch, err);
    db_release(&marker_db);
    if (!is_judged)
        return false;
    if (!collector_owns_store(collector))
        return true;
    *has_more |= batch.has_more;
    return garbage_delete(db, scratch, collector->backend->store, batch, err);
}

static bool expire_uploads_and_keys(struct collector *collector, struct db *db, bool *has_more,
                                    struct error *err)
{
    bool has_more_keys, has_more_memos;

    if (!meta_expire_pending(db, ROWS_AT_ONCE, has_more, err))
        return false;
    if (!meta_expire_idempotency_keys(db, collector->settings.key_ttl, ROWS_AT_ONCE, &has_more_keys,
                                      err))
        return false;
    if (!meta_expire_memos_and_names(db, ROWS_AT_ONCE, &has_more_memos, err))
        return false;
    *has_more |= has_more_keys || has_more_memos;
    return true;
}

/* `failure` is NULL if the job went well. */
static void end_job(struct db *db, const struct error *failure, struct error *last_failure)
{
    db_release(db);
    round_report("collection_failed", failure, last_failure);
}

/* Each job runs even if the last one failed. Gives true if one that went well has more to do. */
static bool sweep(struct collector *collector, struct db *db, struct arena *scratch)
{
    bool more_uploads = false, more_branches = false, more_extracts = false, more_garbage = false;
    struct error err;

    bool ok = expire_uploads_and_keys(collector, db, &more_uploads, &err);
    more_uploads &= ok;
    end_job(db, ok ? NULL : &err, &collector->uploads_failure);

    ok = meta_drop_expired_branch(db, &more_branches, &err);
    more_branches &= ok;
    end_job(db, ok ? NULL : &err, &collector->branches_failure);

    ok = expire_extracts(collector, db, &more_extracts, &err);
    more_extracts &= ok;
    end_job(db, ok ? NULL : &err, &collector->extracts_failure);

    ok = delete_garbage(collector, db, scratch, &more_garbage, &err);
    more_garbage &= ok;
    end_job(db, ok ? NULL : &err, &collector->garbage_failure);

    return more_uploads || more_branches || more_extracts || more_garbage;
}

static int64_t collect(const struct tick *tick)
{
    struct collector *collector = tick->argument;
    struct db db = {collector->backend->database};
    struct error err;

    bool ok = refresh(collector, &db, tick->scratch, &err);
    end_job(&db, ok ? NULL : &err, &collector->refresh_failure);
    if (!ok || collector->settings.is_off)
        return INTERVAL;
    return sweep(collector, &db, tick->scratch) ? 0 : INTERVAL;
}

bool collector_start(struct arena *arena, const struct backend *backend,
                     struct collector_settings settings, struct collector **collector,
                     struct error *err)
{
    struct db db = {backend->database};

    *collector = ARENA_NEW(arena, struct collector);
    **collector = (struct collector){.backend = backend, .settings = settings};

    bool ok = refresh(*collector, &db, arena, err);
    db_release(&db);
    if (!ok)
        return false;
    ticker_start(arena, "tarn-collect", collect, *collector);
    return true;
}

bool collector_owns_store(const struct collector *collector)
{
    return collector->standing == STANDING_OWNER;
}
