/* Lets requests wait for the database to change: one thread polls for all of them at intervals. */
#ifndef TARN_DB_WATCHER_H
#define TARN_DB_WATCHER_H

#include "base/tasks.h"
#include "db/db.h"

/* The waiter owns it. It is embedded in a struct that says what is awaited. */
struct watch {
    int64_t deadline; /* monotonic */
    bool is_over;
    struct error error;

    struct latch *latch;
    STAILQ_ENTRY(watch) link;
};

/* Sets `is_over` in those that need wait no longer. A failure ends them all, with its error. */
typedef bool watch_poll(struct db *db, struct arena *scratch, struct watch **watches, size_t count,
                        struct error *err);

struct watcher;

/* `interval` is in microseconds. Freeing `arena` ends every watch, and then the thread. */
struct watcher *watcher_new(struct arena *arena, struct db_pool *database, int64_t interval,
                            watch_poll *poll);
/* The latch resumes once the watch is over or past its deadline, or its request is cancelled. */
void watcher_add(struct watcher *watcher, struct watch *watch, struct latch *latch,
                 enum activity_state awaited);
/* Has it poll at once, because this daemon has changed something. */
void watcher_nudge(struct watcher *watcher);
/* From now on every deadline counts as past, so that the daemon can stop. */
void watcher_drain(struct watcher *watcher);

#endif
