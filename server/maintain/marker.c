#include "maintain/marker.h"

#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/crypto.h"
#include "base/json.h"
#include "base/log.h"
#include "base/text.h"
#include "catalog/reservation.h"

enum { QUIET_BEATS = 3, MAX_EVERY = 60 };

/* This form is stored: add to it, never change it. */
struct marker {
    const char *beat; /* NULL if there is no marker, and "" if it makes no sense */
    int64_t epoch, written_at, every;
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
    *marker = (struct marker){beat ? beat : "", json_integer_value(json_object_get(json, "epoch")),
                              json_integer_value(json_object_get(json, "written_at")),
                              json_integer_value(json_object_get(json, "every"))};
    return true;
}

static bool write_marker(const struct store *store, struct arena *arena, struct marker marker,
                         struct error *err)
{
    return store_write_marker(
        store,
        bytes_of_text(arena_printf(
            arena, "{\"beat\":\"%s\",\"epoch\":%lld,\"written_at\":%lld,\"every\":%lld}\n",
            marker.beat, (long long)marker.epoch, (long long)clock_now(), (long long)marker.every)),
        err);
}

static const char *new_beat(struct arena *arena)
{
    struct buf hex = {.arena = arena};
    uint8_t bytes[16];

    random_fill(bytes, sizeof(bytes));
    buf_hex(&hex, BYTES_OF(bytes));
    return buf_string(&hex);
}

bool marker_keep(struct db *db, struct arena *arena, const struct store *store, int32_t every,
                 enum standing *standing, struct error *err)
{
    struct marker seen, next = {new_beat(arena), .every = MIN(every, MAX_EVERY)};
    struct marker_verdict verdict;

    if (!read_marker(store, arena, &seen, err) ||
        !meta_judge_marker(db, seen.beat, next.beat, next.every, &verdict, err))
        return false;
    next.epoch = verdict.epoch;
    *standing = verdict.is_owner ? STANDING_OWNER : STANDING_WAITING;
    if (verdict.is_foreign)
        *standing = STANDING_FOREIGN;
    if (*standing == STANDING_FOREIGN)
        reservation_restore(db, store); /* its block may be the original's */
    /* A full store is just when deleting must go on. */
    return !verdict.must_write || write_marker(store, arena, next, err) ||
           err->code == ERR_STORAGE_FULL;
}

static bool await_silence(const struct store *store, struct arena *arena, struct marker *marker,
                          struct error *err)
{
    struct marker later;

    if (!read_marker(store, arena, marker, err))
        return false;

    int64_t quiet = QUIET_BEATS * MIN(MAX(marker->every, 0), MAX_EVERY) * SECOND;
    int64_t wait = MIN(MAX(marker->written_at, 0) - clock_now(), 0) + quiet;
    if (wait <= 0)
        return true;
    log_event(LOG_INFO, "awaiting_other_daemons", log_number("seconds", howmany(wait, SECOND)));
    sleep((unsigned)howmany(wait, SECOND));
    return read_marker(store, arena, &later, err) &&
           ((later.beat && marker->beat && strcmp(later.beat, marker->beat) == 0) ||
            fail(err, ERR_INVALID_REQUEST,
                 "the daemons of another database are using this store; stop them, or give this "
                 "database a copy of it"));
}

/* Writing the marker last leaves a failure with a database that owns nothing, and can try again. */
bool marker_begin_epoch(struct db *db, struct arena *arena, const struct store *store,
                        struct epoch *epoch, struct error *err)
{
    struct marker old, next = {new_beat(arena)};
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
