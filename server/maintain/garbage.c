#include "maintain/garbage.h"

#include <string.h>

#include "base/log.h"
#include "base/metrics.h"
#include "metadata/objects.h"

enum { OBJECTS_AT_ONCE = 500 }; /* of each of the two kinds that take_garbage gives, in SQL */

bool garbage_take(struct db *db, struct arena *arena, struct garbage *batch, struct error *err)
{
    if (!db_begin(db, err) ||
        !meta_take_garbage(db, arena, OBJECTS_AT_ONCE, &batch->deletions, &batch->count, err))
        return false;
    batch->has_more = batch->count >= OBJECTS_AT_ONCE;
    return true;
}

/* A missing permission fails every object alike, so a run of one cause is logged once. */
static void log_and_count(const struct store *store, struct arena *arena, struct garbage batch)
{
    const char *last_cause = "";
    size_t failed = 0;

    for (const struct deletion *deletion = batch.deletions;
         deletion < batch.deletions + batch.count; deletion++) {
        if (!deletion->error.code)
            continue;
        if (strcmp(deletion->error.detail, last_cause) != 0)
            log_event(LOG_WARNING, "delete_failed",
                      log_text("object", store_name(store, arena, deletion->key)),
                      log_text("cause", deletion->error.detail));
        last_cause = deletion->error.detail;
        failed++;
    }
    counter_add(COUNTER_OBJECTS_DELETED, batch.count - failed);
    counter_add(COUNTER_DELETES_FAILED, failed);
}

bool garbage_delete(struct db *db, struct arena *arena, const struct store *store,
                    struct garbage batch, struct error *err)
{
    struct deletion_result *results = ARENA_ARRAY(arena, struct deletion_result, batch.count);
    struct error outage;

    bool is_outage = !store_delete_each(store, batch.deletions, batch.count, &outage);
    for (const struct deletion *deletion = batch.deletions;
         deletion < batch.deletions + batch.count; deletion++) {
        const struct error *failure = is_outage ? &outage : &deletion->error;

        results[deletion - batch.deletions] = (struct deletion_result){
            deletion->key, failure->code ? error_public_detail(failure) : NULL};
    }
    if (!meta_record_deletions(db, results, batch.count, is_outage, err) || !db_commit(db, err))
        return false;
    if (is_outage) {
        *err = outage;
        return false;
    }
    log_and_count(store, arena, batch);
    return true;
}
