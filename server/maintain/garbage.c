#include "maintain/garbage.h"

#include <string.h>

#include "base/log.h"
#include "base/metrics.h"

enum { OBJECTS_AT_ONCE = 500 }; /* of each of the two kinds that take_garbage gives */

bool garbage_take(struct db *db, struct garbage *batch, struct error *err)
{
    struct row rows;

    if (!db_begin(db, err) || !db_query(db, "SELECT object, parts FROM take_garbage($1)",
                                        PARAMS(param_integer(OBJECTS_AT_ONCE)), &rows, err))
        return false;
    batch->count = row_count(&rows);
    batch->deletions = ARENA_ARRAY(db->arena, struct deletion, batch->count);
    batch->has_more = batch->count >= OBJECTS_AT_ONCE;
    for (struct deletion *deletion = batch->deletions; row_next(&rows); deletion++) {
        row_fixed(&rows, &deletion->key, sizeof(deletion->key));
        deletion->parts = row_integer(&rows);
    }
    return true;
}

/* A missing permission fails every object alike, so a run of one cause is logged once. */
static void report(const struct store *store, struct arena *arena, struct garbage batch)
{
    const char *last_cause = "";
    size_t failed = 0;

    for (const struct deletion *d = batch.deletions; d < batch.deletions + batch.count; d++) {
        if (!d->error.code)
            continue;
        if (strcmp(d->error.detail, last_cause) != 0)
            log_event(LOG_WARNING, "delete_failed",
                      log_text("object", store_name(store, arena, d->key)),
                      log_text("cause", d->error.detail));
        last_cause = d->error.detail;
        failed++;
    }
    counter_add(COUNTER_OBJECTS_DELETED, batch.count - failed);
    counter_add(COUNTER_DELETES_FAILED, failed);
}

bool garbage_delete(struct db *db, const struct store *store, struct garbage batch,
                    struct error *err)
{
    struct param_array objects = param_array_new(db->arena, SQL_BYTEA),
                       causes = param_array_new(db->arena, SQL_TEXT);
    struct error outage;

    bool is_away = !store_delete_each(store, batch.deletions, batch.count, &outage);
    for (const struct deletion *d = batch.deletions; d < batch.deletions + batch.count; d++) {
        const struct error *failure = is_away ? &outage : &d->error;

        param_array_add(&objects, param_bytea(BYTES_OF(d->key)));
        param_array_add(&causes, param_text(failure->code ? error_public_detail(failure) : NULL));
    }
    if (!db_query(db, "SELECT record_deletions($1, $2, $3)",
                  PARAMS(param_array(&objects), param_array(&causes), param_boolean(is_away)), NULL,
                  err) ||
        !db_commit(db, err))
        return false;
    if (is_away)
        *err = outage;
    else
        report(store, db->arena, batch);
    return !is_away;
}
