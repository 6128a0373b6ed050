#include "maintain/marker.h"

#include <assert.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/crypto.h"
#include "base/json.h"
#include "base/log.h"
#include "base/text.h"
#include "catalog/reservation.h"

enum { QUIET_BEATS = 3, MAX_INTERVAL = 60 /* seconds */ };

/* The marker's JSON is a stored format: add to it, but never change it. */
struct marker {
    const char *beat; /* NULL if there is no marker, and "" if it cannot be parsed */
    int64_t epoch, written_at;
    int64_t interval; /* between heartbeats, in seconds */
};

static bool read_marker(const struct store *store, struct arena *arena, struct marker *marker,
                        struct error *err)
{
    struct error ignored;
    struct bytes text;
    json_t *json = NULL;

    *marker = (struct marker){0};
    if (!store_read_marker(store, arena, &text, err))
        return false;
    if (text.size == 0)
        return true;
    if (!json_parse(arena, text, &json, &ignored))
        json = NULL;

    const char *beat = json_string_value(json_object_get(json, "beat"));
    *marker = (struct marker){
        .beat = beat ? beat : "",
        .epoch = json_integer_value(json_object_get(json, "epoch")),
        .written_at = json_integer_value(json_object_get(json, "written_at")),
        .interval = json_integer_value(json_object_get(json, "every")),
    };
    return true;
}

static bool write_marker(const struct store *store, struct arena *arena, struct marker marker,
                         struct error *err)
{
    const char *text = arena_printf(
        arena, "{\"beat\":\"%s\",\"epoch\":%lld,\"written_at\":%lld,\"every\":%lld}\n", marker.beat,
        (long long)marker.epoch, (long long)clock_now(), (long long)marker.interval);

    return store_write_marker(store, bytes_of_text(text), err);
}

static const char *new_beat(struct arena *arena)
{
    struct buf hex = {.arena = arena};
    uint8_t bytes[16];

    random_fill(bytes, sizeof(bytes));
    buf_hex(&hex, BYTES_OF(bytes));
    return buf_string(&hex);
}

bool marker_refresh(struct db *db, struct arena *arena, const struct store *store, int32_t interval,
                    enum standing *standing, struct error *err)
{
    struct marker seen, next = {.beat = new_beat(arena), .interval = MIN(interval, MAX_INTERVAL)};
    struct marker_verdict verdict;

    assert(!db_is_in_transaction(db));
    if (!read_marker(store, arena, &seen, err))
        return false;
    if (!meta_judge_marker(db, seen.beat, next.beat, next.interval, &verdict, err))
        return false;
    next.epoch = verdict.epoch;
    *standing = verdict.is_owner ? STANDING_OWNER : STANDING_WAITING;
    if (verdict.is_foreign) {
        *standing = STANDING_FOREIGN;
        reservation_restore(db, store); /* its block of versions may be the original's */
    }
    if (!verdict.must_write || write_marker(store, arena, next, err))
        return true;
    return err->code == ERR_STORAGE_FULL; /* deleting must go on, above all in a full store */
}

/* Reads the marker, and fails if its heartbeat changes before it is QUIET_BEATS intervals old. */
static bool await_silence(const struct store *store, struct arena *arena, struct marker *marker,
                          struct error *err)
{
    struct marker later;

    if (!read_marker(store, arena, marker, err))
        return false;

    int64_t quiet = QUIET_BEATS * MIN(MAX(marker->interval, 0), MAX_INTERVAL) * SECOND;
    int64_t age = clock_now() - MAX(marker->written_at, 0);
    int64_t wait = quiet - MAX(age, 0);
    if (wait <= 0)
        return true;
    log_event(LOG_INFO, "awaiting_other_daemons", log_number("seconds", howmany(wait, SECOND)));
    sleep((unsigned)howmany(wait, SECOND));
    if (!read_marker(store, arena, &later, err))
        return false;
    if (!later.beat || !marker->beat || strcmp(later.beat, marker->beat) != 0)
        return fail(err, ERR_INVALID_REQUEST,
                    "the daemons of another database are using this store; stop them, or give this "
                    "database a copy of it");
    return true;
}

/* The marker is written last. After a failure the database owns nothing, and can try again. */
bool marker_begin_epoch(struct db *db, struct arena *arena, const struct store *store,
                        struct epoch *epoch, struct error *err)
{
    struct marker old, next = {.beat = new_beat(arena)};
    struct digest key;

    random_fill(&key, sizeof(key));
    if (!db_begin(db, err) || !db_exclude_daemons(db, err))
        return false;
    if (!await_silence(store, arena, &old, err))
        return false;
    if (!meta_begin_epoch(db, (int32_t)old.epoch, key, next.beat, epoch, err))
        return false;
    next.epoch = epoch->number;
    return db_commit(db, err) && write_marker(store, arena, next, err);
}
