#include "access/audit.h"

#include "access/scope.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/metrics.h"
#include "base/tasks.h"

#define WRITE_INTERVAL (200 * MILLISECOND)
#define TRIM_INTERVAL (10 * SECOND)

/* Anyone can be denied without a token, so such events must not be able to fill the database. */
enum { MAX_WAITING = 200000, MAX_ANONYMOUS_PER_WRITE = 20, TRIM_ROWS = 500000 };

/* Events, with the arena that holds them and their texts. */
struct events {
    struct arena *arena;
    struct audit_event *items;
    size_t count;
    size_t anonymous;
};

struct audit {
    struct db_pool *database;
    int64_t retention_days;
    pthread_t thread;

    pthread_mutex_t writing;
    struct events *unwritten; /* taken from `waiting`, and kept while the database is away */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct events *waiting;
    bool stopping;
};

static struct events *events_new(struct arena *arena)
{
    struct events *events = ARENA_NEW(arena, struct events);

    events->arena = arena;
    return events;
}

static const char *key_of(struct arena *arena, const char *name)
{
    return name ? text_fold(arena, name) : NULL;
}

static const char *copy_of(struct arena *arena, const char *text)
{
    return text ? arena_strdup(arena, text) : NULL;
}

/* A copy that has its keys, and outlasts the request. */
static struct audit_event complete(struct arena *arena, const struct audit_event *event)
{
    struct audit_event copy = *event;
    const char **const texts[] = {&copy.principal, &copy.actor,   &copy.client, &copy.action,
                                  &copy.table,     &copy.outcome, &copy.detail};

    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = copy_of(arena, *texts[i]);
    copy.principal_key = key_of(arena, event->principal);
    copy.table_key = key_of(arena, event->table);
    return copy;
}

static void events_add(struct events *events, const struct audit_event *event)
{
    *ARENA_PUSH(events->arena, events->items, events->count) = complete(events->arena, event);
}

bool audit_write(struct db *db, struct arena *scratch, const struct audit_event *event,
                 struct error *err)
{
    struct audit_event completed = complete(scratch, event);

    return meta_write_audit(db, &completed, 1, err);
}

void audit_add(struct audit *audit, const struct audit_event *event)
{
    pthread_mutex_lock(&audit->lock);
    if (!audit->waiting)
        audit->waiting = events_new(arena_new());
    if (audit->waiting->count < MAX_WAITING &&
        (event->principal || audit->waiting->anonymous++ < MAX_ANONYMOUS_PER_WRITE))
        events_add(audit->waiting, event);
    else
        counter_add(COUNTER_AUDIT_DROPPED, 1);
    pthread_mutex_unlock(&audit->lock);
}

static bool write_unwritten(struct audit *audit, struct db *db, struct error *err)
{
    struct events *events = audit->unwritten;

    if (!events)
        return true;
    if (!meta_write_audit(db, events->items, events->count, err)) {
        if (err->code != ERR_INTERNAL)
            return false;
        log_event(LOG_ERROR, "audit_failed", log_text("cause", err->detail));
        counter_add(COUNTER_AUDIT_DROPPED, events->count); /* they would block all others */
    }
    arena_free(events->arena);
    audit->unwritten = NULL;
    return true;
}

static bool flush(struct audit *audit, struct db *db, struct error *err)
{
    pthread_mutex_lock(&audit->writing);

    bool ok = write_unwritten(audit, db, err);
    if (ok) {
        pthread_mutex_lock(&audit->lock);
        audit->unwritten = audit->waiting;
        audit->waiting = NULL;
        pthread_mutex_unlock(&audit->lock);
        ok = write_unwritten(audit, db, err);
    }
    pthread_mutex_unlock(&audit->writing);
    return ok;
}

static bool trim(const struct audit *audit, struct db *db, struct error *err)
{
    return meta_trim_audit(db, clock_now() - audit->retention_days * 24 * HOUR, TRIM_ROWS, err);
}

/* False when stopping. */
static bool rest(struct audit *audit, int64_t micros)
{
    pthread_mutex_lock(&audit->lock);
    if (!audit->stopping)
        condition_wait_until(&audit->changed, &audit->lock, clock_monotonic() + micros);

    bool goes_on = !audit->stopping;
    pthread_mutex_unlock(&audit->lock);
    return goes_on;
}

static void *run(void *argument)
{
    struct audit *audit = argument;
    struct db db = {audit->database};
    int64_t trim_at = 0;
    struct error err;

    for (bool goes_on = true, ok = true; goes_on;) {
        goes_on = rest(audit, ok ? WRITE_INTERVAL : 10 * WRITE_INTERVAL);
        ok = flush(audit, &db, &err);
        if (ok && goes_on && clock_monotonic() >= trim_at) {
            trim_at = clock_monotonic() + TRIM_INTERVAL;
            ok = trim(audit, &db, &err);
        }
        db_release(&db);
    }
    return NULL;
}

static void stop(void *object)
{
    struct audit *audit = object;

    pthread_mutex_lock(&audit->lock);
    audit->stopping = true;
    pthread_cond_signal(&audit->changed);
    pthread_mutex_unlock(&audit->lock);
    pthread_join(audit->thread, NULL);
    arena_free(audit->waiting ? audit->waiting->arena : NULL);
    arena_free(audit->unwritten ? audit->unwritten->arena : NULL);
}

struct audit *audit_new(struct arena *arena, struct db_pool *database, int64_t retention_days)
{
    struct audit *audit = ARENA_NEW(arena, struct audit);

    *audit = (struct audit){database, retention_days};
    pthread_mutex_init(&audit->writing, NULL);
    pthread_mutex_init(&audit->lock, NULL);
    pthread_cond_init(&audit->changed, NULL);
    audit->thread = thread_start("tarn-audit", run, audit);
    arena_defer(arena, stop, audit);
    return audit;
}

bool audit_list(struct audit *audit, struct caller *caller, const struct audit_filter *filter,
                struct page *page, struct audit_event **events, struct error *err)
{
    struct audit_filter by_keys = *filter;

    by_keys.principal = key_of(caller->arena, filter->principal);
    by_keys.table = key_of(caller->arena, filter->table);
    if (!access_open_catalog(caller, PRIVILEGE_ADMIN, err) || !flush(audit, &caller->db, err))
        return false;
    return meta_list_audit(&caller->db, caller->arena, &by_keys, page, events, err);
}
