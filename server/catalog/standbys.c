#include "catalog/standbys.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/log.h"
#include "base/metrics.h"
#include "base/ticker.h"
#include "db/uri.h"
#include "metadata/replication.h"

#define CATCH_UP_PAUSE MILLISECOND

enum { MAX_STANDBYS = 16 };

struct standby {
    int64_t number; /* from 1, in the order of the URIs: the log must not quote those */
    struct db_pool *pool, *primary;
    atomic_bool is_in_use;
    struct error last_probe; /* so that one cause is not logged each second; only its thread's */
};

struct standbys {
    struct standby *items;
    size_t count;
    atomic_size_t turn;
};

size_t standbys_split_uris(struct arena *arena, const char *uris, const char ***items)
{
    char *rest = arena_printf(arena, "%s", uris);
    size_t count = 0;

    *items = NULL;
    for (const char *uri; (uri = strsep(&rest, " \t\n"));)
        if (*uri)
            *ARENA_PUSH(arena, *items, count) = uri;
    return count;
}

/* libpq also takes `name=value` settings, but those would be split at their spaces. */
static bool is_uri(const char *text)
{
    return db_uri_is_valid(text) && (bytes_start_with(bytes_of_text(text), "postgresql://") ||
                                     bytes_start_with(bytes_of_text(text), "postgres://"));
}

bool standbys_check_uris(struct arena *arena, const char *uris, struct error *err)
{
    const char **items;
    size_t count = standbys_split_uris(arena, uris, &items);

    if (count > MAX_STANDBYS)
        return fail(err, ERR_INVALID_REQUEST, "there can be at most %d", MAX_STANDBYS);
    for (size_t i = 0; i < count; i++)
        if (!is_uri(items[i]))
            return fail(err, ERR_INVALID_REQUEST, "number %zu is not a URI like " DB_URI_EXAMPLE,
                        i + 1);
    return true;
}

/* Fails if no wait would bring the standby to the fence. */
static bool check_follows(const struct replay_state *state, const struct wal_position *fence,
                          struct error *err)
{
    if (strcmp(state->position.database, fence->database) != 0)
        return fail(err, ERR_UNAVAILABLE, "it is not a physical copy of the daemon's database");
    if (!state->is_standby)
        return fail(err, ERR_UNAVAILABLE, "it is a primary");
    if (!state->shows_receiver)
        return fail(err, ERR_UNAVAILABLE,
                    "its timeline cannot be seen; grant pg_read_all_stats to the daemon's role");
    if (!state->is_streaming)
        return fail(err, ERR_UNAVAILABLE, "it is not streaming");
    if (state->position.timeline != fence->timeline)
        return fail(err, ERR_UNAVAILABLE,
                    "it follows timeline %" PRId32 ", and the primary is on timeline %" PRId32,
                    state->position.timeline, fence->timeline);
    return true;
}

/* Leaves a transaction open, whether or not it fails. */
static bool await_fence(struct db *db, struct arena *scratch, const struct wal_position *fence,
                        struct error *err)
{
    int64_t deadline = 0;

    if (!db_begin(db, err))
        return false;
    for (;; usleep(CATCH_UP_PAUSE)) {
        struct replay_state state;

        if (!meta_replay_state(db, scratch, &state, err) || !check_follows(&state, fence, err))
            return false;

        bool has_replayed = state.position.lsn >= fence->lsn;
        if (has_replayed && state.position.block == fence->block)
            return true;
        if (!deadline)
            deadline = clock_monotonic() + STANDBY_CATCH_UP_TIME;
        else if (clock_monotonic() > deadline)
            return fail(err, ERR_UNAVAILABLE, "%s",
                        has_replayed ? "it follows another primary" : "its replay is behind");
    }
}

/* A primary that cannot give one is not the standby's fault. Its caller meets the error anyway. */
static bool find_fence(struct db *primary, struct arena *scratch, struct wal_position *fence)
{
    struct error ignored;
    bool found;

    return meta_flushed_position(primary, scratch, fence, &found, &ignored) && found;
}

static void log_set_aside(const struct standby *standby, const struct error *cause)
{
    log_event(LOG_WARNING, "standby_set_aside", log_number("standby", standby->number),
              log_text("cause", cause->detail));
}

static void try_standby(struct standby *standby, struct arena *scratch,
                        const struct wal_position *fence)
{
    struct db db = {standby->pool};
    struct error outcome = {0};

    if (await_fence(&db, scratch, fence, &outcome)) {
        standby->is_in_use = true;
        log_event(LOG_INFO, "standby_in_use", log_number("standby", standby->number));
    } else if (strcmp(outcome.detail, standby->last_probe.detail) != 0) {
        log_set_aside(standby, &outcome);
    }
    standby->last_probe = outcome;
    db_release(&db);
}

static int64_t probe(const struct tick *tick)
{
    struct standby *standby = tick->argument;
    struct db primary = {standby->primary};
    struct wal_position fence;

    bool is_due = !standby->is_in_use && find_fence(&primary, tick->scratch, &fence);
    db_release(&primary);
    if (is_due)
        try_standby(standby, tick->scratch, &fence);
    return SECOND;
}

struct standbys *standbys_start(struct arena *arena, struct db_pool *primary, const char *uris)
{
    const char **items;
    size_t count = uris ? standbys_split_uris(arena, uris, &items) : 0;

    if (count == 0)
        return NULL;

    struct standbys *standbys = ARENA_NEW(arena, struct standbys);
    *standbys = (struct standbys){ARENA_ARRAY(arena, struct standby, count), count};
    for (size_t i = 0; i < count; i++) {
        standbys->items[i] = (struct standby){.number = (int64_t)i + 1,
                                              .pool = db_pool_new_for_standby(arena, items[i]),
                                              .primary = primary};
        ticker_start(arena, "tarn-standby", probe, &standbys->items[i]);
    }
    return standbys;
}

/* Those in use take turns. NULL if there are none. */
static struct standby *next_in_use(struct standbys *standbys)
{
    struct standby *in_use[MAX_STANDBYS];
    size_t count = 0;

    for (size_t i = 0; i < standbys->count; i++)
        if (standbys->items[i].is_in_use)
            in_use[count++] = &standbys->items[i];
    return count ? in_use[standbys->turn++ % count] : NULL;
}

bool standby_read_begin(struct standbys *standbys, struct db *primary, struct arena *scratch,
                        struct standby_read *read)
{
    struct standby *standby = next_in_use(standbys);
    struct wal_position fence;
    struct error err;

    /* No standby has what an open transaction has written. */
    if (!standby || db_is_in_transaction(primary) || !find_fence(primary, scratch, &fence)) {
        counter_add(COUNTER_STANDBY_FALLBACKS, 1);
        return false;
    }
    *read = (struct standby_read){{standby->pool}, standby};
    if (await_fence(&read->db, scratch, &fence, &err))
        return true;
    standby_read_end(read, &err);
    return false;
}

void standby_read_end(struct standby_read *read, const struct error *failure)
{
    db_release(&read->db);
    counter_add(failure ? COUNTER_STANDBY_FALLBACKS : COUNTER_STANDBY_READS, 1);
    if (failure && atomic_exchange(&read->standby->is_in_use, false))
        log_set_aside(read->standby, failure);
}
