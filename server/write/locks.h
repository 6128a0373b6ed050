/* Locks, with which a client keeps other edits away. write/context.h has the common rules. */
#ifndef TARN_WRITE_LOCKS_H
#define TARN_WRITE_LOCKS_H

#include "write/context.h"

struct lock_request {
    const json_t *tables; /* an array of names */
    int64_t ttl, wait;    /* in seconds */
};

struct held_lock {
    const char *id;
    int64_t expires_at;
};

/*
 * Takes `alter` or `delete` on each table. The first call joins the queue, and gives a NULL id.
 * Wait on the latch, call write_check_lease, and start over, so that the caller is checked again.
 * The second call hands the lock over. Neither call is part of a change.
 */
MUST_USE bool write_lock(struct write_context *context, const struct lock_request *request,
                         struct held_lock *lock, struct error *err);
MUST_USE bool lock_id_parse(struct arena *arena, const char *text, struct lease_id *id,
                            struct error *err);

/* These three are changes. The first two work only for the lock's holder. */

/* With a `ttl` of 0 the lock keeps the one that it has. */
MUST_USE bool write_renew_lock(struct caller *caller, struct lease_id id, int64_t ttl,
                               struct held_lock *lock, struct error *err);
MUST_USE bool write_unlock(struct caller *caller, struct lease_id id, bool *was_held,
                           struct error *err);
/* Takes `admin`. */
MUST_USE bool write_break_lock(struct caller *caller, const struct table *table, bool *was_held,
                               struct error *err);
/* Once a release has been committed, this lets the next in the queue go on without delay. */
void write_wake_lock_queue(const struct write_context *context);

/* The holder comes first, then the queue. Takes `admin`. */
MUST_USE bool write_list_locks(struct caller *caller, const struct table *table,
                               struct lease_record **locks, size_t *count, struct error *err);

#endif
