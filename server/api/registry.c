#include "api/registry.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/crypto.h"
#include "base/log.h"
#include "base/text.h"
#include "base/ticker.h"
#include "metadata/requests.h"

#define REPORT_INTERVAL SECOND

struct registry {
    struct db_pool *database;
    const char *daemon; /* random; a request's id is this, a dash and its number */
    bool has_reported;  /* the database may have rows of this daemon's */

    pthread_mutex_t lock;
    TAILQ_HEAD(, registry_entry) entries; /* the oldest first */
    uint64_t last_number;
};

void registry_add(struct registry *registry, struct registry_entry *entry)
{
    pthread_mutex_lock(&registry->lock);
    entry->number = ++registry->last_number;
    TAILQ_INSERT_TAIL(&registry->entries, entry, link);
    pthread_mutex_unlock(&registry->lock);
}

void registry_remove(struct registry *registry, struct registry_entry *entry)
{
    pthread_mutex_lock(&registry->lock);
    TAILQ_REMOVE(&registry->entries, entry, link);
    pthread_mutex_unlock(&registry->lock);
}

static json_t *summarize(const struct registry *registry, struct arena *arena,
                         const struct registry_entry *entry, int64_t now)
{
    const struct activity *activity = &entry->exchange->activity;
    const char *action = entry->action, *principal = entry->principal, *table = entry->table;
    int64_t age = now - entry->started_at;

    return json_pack("{s:s, s:s, s:s*, s:s*, s:s*, s:s, s:s, s:I, s:b}", "id",
                     arena_printf(arena, "%s-%" PRIu64, registry->daemon, entry->number), "state",
                     activity_state_name(activity->state), "action", action, "principal", principal,
                     "table", table && text_is_utf8(table) ? table : NULL, "client",
                     entry->exchange->client, "started_at", clock_format(arena, clock_now() - age),
                     "seconds", (json_int_t)(age / SECOND), "cancelled",
                     activity_is_cancelled(activity));
}

static json_t *summarize_all(struct registry *registry, struct arena *arena, int64_t least_age,
                             const struct registry_entry *omitted)
{
    json_t *summaries = json_keep(arena, json_array());
    const struct registry_entry *entry;

    pthread_mutex_lock(&registry->lock);

    int64_t now = clock_monotonic();
    TAILQ_FOREACH (entry, &registry->entries, link)
        if (entry != omitted && now - entry->started_at >= least_age)
            json_array_append_new(summaries, summarize(registry, arena, entry, now));
    pthread_mutex_unlock(&registry->lock);
    return summaries;
}

bool registry_list(struct registry *registry, struct db *db, struct arena *arena,
                   const struct registry_entry *asker, json_t **summaries, struct error *err)
{
    json_t **others;
    size_t count;

    *summaries = summarize_all(registry, arena, 0, asker);
    if (!meta_list_requests(db, arena, registry->daemon, &others, &count, err))
        return false;
    for (size_t i = 0; i < count; i++)
        json_array_append(*summaries, others[i]);
    return true;
}

/* False if the id is not of a request that this daemon has. */
static bool cancel_own(struct registry *registry, const char *id)
{
    size_t size = strlen(registry->daemon);
    struct registry_entry *entry;
    int64_t number;

    if (strncmp(id, registry->daemon, size) != 0 || id[size] != '-' ||
        !integer_parse(id + size + 1, 1, INT64_MAX, &number))
        return false;
    pthread_mutex_lock(&registry->lock);
    TAILQ_FOREACH (entry, &registry->entries, link) {
        if (entry->number == (uint64_t)number) {
            activity_cancel(&entry->exchange->activity, CANCEL_ASKED);
            break;
        }
    }
    pthread_mutex_unlock(&registry->lock);
    return entry != NULL;
}

bool registry_cancel(struct registry *registry, struct db *db, const char *id, bool *was_found,
                     struct error *err)
{
    *was_found = cancel_own(registry, id);
    return *was_found || meta_cancel_request(db, registry->daemon, id, was_found, err);
}

static bool report(struct registry *registry, struct db *db, struct arena *arena, struct error *err)
{
    json_t *summaries = summarize_all(registry, arena, REPORT_INTERVAL, NULL);
    bool had_reported = registry->has_reported;
    const char **cancelled;
    size_t count;

    registry->has_reported = json_array_size(summaries) > 0;
    if (!registry->has_reported && !had_reported)
        return true;
    if (!meta_report_requests(db, arena, registry->daemon, summaries, &cancelled, &count, err))
        return false;
    for (size_t i = 0; i < count; i++)
        cancel_own(registry, cancelled[i]);
    return true;
}

static int64_t on_tick(const struct tick *tick)
{
    struct registry *registry = tick->argument;
    struct db db = {registry->database};
    struct error err;

    if (!report(registry, &db, tick->scratch, &err))
        log_event(LOG_WARNING, "requests_not_reported", log_text("cause", err.detail));
    db_release(&db);
    return REPORT_INTERVAL;
}

struct registry *registry_new(struct arena *arena, struct db_pool *database)
{
    struct registry *registry = ARENA_NEW(arena, struct registry);
    struct buf daemon = {.arena = arena};
    uint8_t random[6];

    random_fill(random, sizeof(random));
    buf_hex(&daemon, BYTES_OF(random));
    *registry = (struct registry){.database = database, .daemon = buf_string(&daemon)};
    pthread_mutex_init(&registry->lock, NULL);
    TAILQ_INIT(&registry->entries);
    ticker_start(arena, "tarn-registry", on_tick, registry);
    return registry;
}
