#include "maintain/scheduler.h"

#include "maintain/collector.h"
#include "maintain/dispatcher.h"
#include "metadata/objects.h"

struct scheduler {
    struct collector *collector;
};

static bool set_backup_window(struct db_pool *database, int64_t seconds, struct error *err)
{
    struct db db = {database};

    bool ok = meta_set_backup_window(&db, seconds, err);
    db_release(&db);
    return ok;
}

bool scheduler_start(struct arena *arena, const struct backend *backend,
                     struct scheduler_settings settings, struct scheduler **scheduler,
                     struct error *err)
{
    const struct collector_settings collection = {
        .is_off = settings.is_off,
        .url_ttl = settings.url_ttl,
        .key_ttl = settings.key_ttl,
        .extract_budget_mib = settings.extract_budget_mib,
    };

    *scheduler = ARENA_NEW(arena, struct scheduler);
    if (settings.backup_window >= 0 &&
        !set_backup_window(backend->database, settings.backup_window, err))
        return false;
    if (!collector_start(arena, backend, collection, &(*scheduler)->collector, err))
        return false;
    if (!settings.is_off)
        dispatcher_start(arena, backend, settings.compact_after);
    return true;
}

bool scheduler_owns_store(const struct scheduler *scheduler)
{
    return collector_owns_store(scheduler->collector);
}
