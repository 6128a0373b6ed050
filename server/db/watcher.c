#include "db/watcher.h"

#include "base/clock.h"

struct watcher {
    struct db_pool *database;
    int64_t interval;
    watch_poll *poll;
    pthread_t thread;
    atomic_bool is_draining;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    STAILQ_HEAD(watches, watch) watches;
    bool is_nudged, is_stopping;
};

/* Sleeps until there is a reason to poll, and then takes every watch. False when stopping. */
static bool await_watches(struct watcher *watcher, struct watches *taken)
{
    pthread_mutex_lock(&watcher->lock);
    while (STAILQ_EMPTY(&watcher->watches) && !watcher->is_stopping)
        pthread_cond_wait(&watcher->changed, &watcher->lock);

    int64_t due = clock_monotonic() + watcher->interval;
    while (!watcher->is_nudged && !watcher->is_stopping && clock_monotonic() < due)
        condition_wait_until(&watcher->changed, &watcher->lock, due);
    watcher->is_nudged = false;
    STAILQ_CONCAT(taken, &watcher->watches);
    pthread_mutex_unlock(&watcher->lock);
    return !STAILQ_EMPTY(taken);
}

static void enqueue(struct watcher *watcher, struct watch *watch)
{
    pthread_mutex_lock(&watcher->lock);
    if (STAILQ_EMPTY(&watcher->watches))
        pthread_cond_signal(&watcher->changed);
    STAILQ_INSERT_TAIL(&watcher->watches, watch, link);
    pthread_mutex_unlock(&watcher->lock);
}

static void poll_watches(struct watcher *watcher, struct arena *scratch, struct watches *taken)
{
    struct db db = {watcher->database};
    struct watch **watches = NULL;
    struct error err;
    size_t count = 0;

    for (struct watch *watch = STAILQ_FIRST(taken), *next; watch; watch = next) {
        next = STAILQ_NEXT(watch, link);
        /* This comes before the poll, which could grant a lock to a client that has left. */
        if (activity_check(watch->latch->activity, &watch->error))
            *ARENA_PUSH(scratch, watches, count) = watch;
        else
            latch_done(watch->latch);
    }
    STAILQ_INIT(taken);

    bool ok = count == 0 || watcher->poll(&db, scratch, watches, count, &err);
    db_release(&db);
    for (size_t i = 0; i < count; i++) {
        struct watch *watch = watches[i];

        if (!ok)
            watch->error = err;
        if (!ok || watch->is_over || watcher->is_draining || clock_monotonic() > watch->deadline)
            latch_done(watch->latch);
        else
            enqueue(watcher, watch);
    }
}

static void *run(void *argument)
{
    struct watcher *watcher = argument;
    struct arena *scratch = arena_new();
    struct watches taken = STAILQ_HEAD_INITIALIZER(taken);

    while (await_watches(watcher, &taken)) {
        poll_watches(watcher, scratch, &taken);
        arena_reset(scratch);
    }
    arena_free(scratch);
    return NULL;
}

static void raise_flag(struct watcher *watcher, bool *flag)
{
    pthread_mutex_lock(&watcher->lock);
    *flag = true;
    pthread_cond_signal(&watcher->changed);
    pthread_mutex_unlock(&watcher->lock);
}

static void stop(void *object)
{
    struct watcher *watcher = object;

    watcher_drain(watcher);
    raise_flag(watcher, &watcher->is_stopping);
    pthread_join(watcher->thread, NULL);
}

struct watcher *watcher_new(struct arena *arena, struct db_pool *database, int64_t interval,
                            watch_poll *poll)
{
    struct watcher *watcher = ARENA_NEW(arena, struct watcher);

    *watcher = (struct watcher){.database = database, .interval = interval, .poll = poll};
    pthread_mutex_init(&watcher->lock, NULL);
    pthread_cond_init(&watcher->changed, NULL);
    STAILQ_INIT(&watcher->watches);
    watcher->thread = thread_start("tarn-watch", run, watcher);
    arena_defer(arena, stop, watcher);
    return watcher;
}

void watcher_add(struct watcher *watcher, struct watch *watch, struct latch *latch,
                 enum activity_state awaited)
{
    watch->latch = latch;
    latch_add(latch, awaited);
    enqueue(watcher, watch);
}

void watcher_nudge(struct watcher *watcher)
{
    raise_flag(watcher, &watcher->is_nudged);
}

void watcher_drain(struct watcher *watcher)
{
    watcher->is_draining = true;
}
