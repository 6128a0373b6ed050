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

/* Events as the arrays that write_audit takes. */
struct events {
    struct arena *arena;
    struct param_array micros, denials, versions, texts[9];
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

    *events =
        (struct events){arena, param_array_new(arena, SQL_BIGINT),
                        param_array_new(arena, SQL_BOOLEAN), param_array_new(arena, SQL_BIGINT)};
    for (size_t i = 0; i < COUNT_OF(events->texts); i++)
        events->texts[i] = param_array_new(arena, SQL_TEXT);
    return events;
}

static const char *key_of(struct arena *arena, const char *name)
{
    return name ? text_fold(arena, name) : NULL;
}

static void events_add(struct events *events, const struct audit_event *e)
{
    const char *const texts[COUNT_OF(events->texts)] = {
        e->principal, key_of(events->arena, e->principal), e->actor,   e->client, e->action,
        e->table,     key_of(events->arena, e->table),     e->outcome, e->detail};

    param_array_add(&events->micros, param_bigint(e->time));
    param_array_add(&events->denials, param_boolean(e->is_denial));
    param_array_add(&events->versions, param_if(e->version > 0, param_bigint(e->version)));
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        param_array_add(&events->texts[i], param_text(texts[i]));
}

static bool events_write(struct db *db, struct events *events, struct error *err)
{
    struct param params[3 + COUNT_OF(events->texts) + 1] = {param_array(&events->micros),
                                                            param_array(&events->denials),
                                                            param_array(&events->versions)};

    for (size_t i = 0; i < COUNT_OF(events->texts); i++)
        params[3 + i] = param_array(&events->texts[i]);
    return db_query(
        db,
        "INSERT INTO audit (micros, is_denial, version, principal, principal_key, actor,"
        " client, action, table_name, table_key, outcome, detail)"
        " SELECT unnest($1), unnest($2), unnest($3), unnest($4), unnest($5), unnest($6),"
        " unnest($7), unnest($8), unnest($9), unnest($10), unnest($11), unnest($12)",
        params, NULL, err);
}

bool audit_write(struct db *db, const struct audit_event *event, struct error *err)
{
    struct events *events = events_new(db->arena);

    events_add(events, event);
    return events_write(db, events, err);
}

void audit_add(struct audit *audit, const struct audit_event *event)
{
    pthread_mutex_lock(&audit->lock);
    if (!audit->waiting)
        audit->waiting = events_new(arena_new());
    if (audit->waiting->micros.count < MAX_WAITING &&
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
    if (!events_write(db, events, err)) {
        if (err->code != ERR_INTERNAL)
            return false;
        log_event(LOG_ERROR, "audit_failed", log_text("cause", err->detail));
        counter_add(COUNTER_AUDIT_DROPPED, events->micros.count); /* they would block all others */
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
    return db_query(db,
                    "DELETE FROM audit WHERE ctid = ANY (ARRAY(SELECT ctid FROM audit"
                    " WHERE micros < $1 ORDER BY micros LIMIT $2 FOR UPDATE SKIP LOCKED))",
                    PARAMS(param_bigint(clock_now() - audit->retention_days * 24 * HOUR),
                           param_bigint(TRIM_ROWS)),
                    NULL, err);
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
    struct db db = {audit->database, arena_new()};
    int64_t trim_at = 0;
    struct error err;

    for (bool goes_on = true, ok = true; goes_on; arena_reset(db.arena)) {
        goes_on = rest(audit, ok ? WRITE_INTERVAL : 10 * WRITE_INTERVAL);
        ok = flush(audit, &db, &err);
        if (ok && goes_on && clock_monotonic() >= trim_at) {
            trim_at = clock_monotonic() + TRIM_INTERVAL;
            ok = trim(audit, &db, &err);
        }
        db_release(&db);
    }
    arena_free(db.arena);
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

static void read_event(struct row *row, struct audit_event *event)
{
    event->time = row_bigint(row);
    event->principal = row_text(row);
    event->actor = row_text(row);
    event->client = row_text(row);
    event->action = row_text(row);
    event->table = row_text(row);
    event->outcome = row_text(row);
    event->is_denial = row_boolean(row);
    event->version = row_bigint(row);
    event->detail = row_text(row);
}

bool audit_list(struct audit *audit, struct caller *caller, const struct audit_filter *filter,
                struct page *page, struct audit_event **events, struct error *err)
{
    struct row rows;

    if (!access_open_catalog(caller, PRIVILEGE_ADMIN, err) || !flush(audit, &caller->db, err) ||
        !db_query(&caller->db, "SELECT * FROM list_audit($1, $2, $3, $4, $5, $6, $7, $8)",
                  PARAMS(param_text(key_of(caller->arena, filter->principal)),
                         param_text(key_of(caller->arena, filter->table)),
                         param_text(filter->action), param_boolean(filter->denials_only),
                         param_bigint(filter->since),
                         param_bigint(filter->until ? filter->until : INT64_MAX),
                         param_text(page->after), page_limit(page)),
                  &rows, err))
        return false;
    *events = ARENA_ARRAY(caller->arena, struct audit_event, row_count(&rows));
    for (struct audit_event *event = *events; page_next(page, &rows); event++)
        read_event(&rows, event);
    return true;
}
