/*
 * An *activity* is what a request is doing, and whether it should go on. Any thread may read it.
 *
 * Its state is moved by whichever thread has the request at the time, and only as the table in
 * activity.c allows.
 *
 * Any thread may cancel it, which only raises a flag that is never lowered. Code that waits or
 * works for the request checks the flag often, and fails with its cause. Nothing checks it once a
 * commit may have landed, so a request that fails as cancelled has changed nothing.
 *
 * A NULL activity stands for work that is no request's, such as maintenance. It has no state, and
 * never counts as cancelled.
 */
#ifndef TARN_BASE_ACTIVITY_H
#define TARN_BASE_ACTIVITY_H

#include <stdatomic.h>

#include "base/error.h"

enum activity_state {
    ACTIVITY_QUEUED, /* for a thread */
    ACTIVITY_RUNNING,
    ACTIVITY_AWAITS_BODY,
    ACTIVITY_AWAITS_MEMORY,
    ACTIVITY_AWAITS_WORKER,
    ACTIVITY_AWAITS_LOCK,
    ACTIVITY_AWAITS_CHANGE, /* a long poll */
    ACTIVITY_AWAITS_COMMIT,
    ACTIVITY_AWAITS_CLIENT, /* to take a part of the reply */
    ACTIVITY_REPLYING,
    ACTIVITY_STATES
};

enum cancel_cause { CANCEL_NONE, CANCEL_DISCONNECTED, CANCEL_ASKED };

/* Starts zeroed. */
struct activity {
    _Atomic enum activity_state state;
    _Atomic enum cancel_cause cancel;
    _Atomic int64_t deadline; /* monotonic; 0 for none */
};

/* Asserts that the move is allowed. */
void activity_move(struct activity *activity, enum activity_state state);
const char *activity_state_name(enum activity_state state);

/* CANCEL_ASKED replaces CANCEL_DISCONNECTED, and never the other way round. */
void activity_cancel(struct activity *activity, enum cancel_cause cause);
/* Whether it has been cancelled, or is past its deadline. */
bool activity_is_cancelled(const struct activity *activity);
/* Sets ERR_CANCELLED or ERR_DEADLINE. Only for an activity that is cancelled. */
void activity_explain(const struct activity *activity, struct error *err);
/* Fails with that error if the activity is cancelled. */
MUST_USE bool activity_check(const struct activity *activity, struct error *err);
/*
 * The last check, when only the commit is left to do. It passes for a client that has disconnected
 * but sent an idempotency key, since that client can come back for the reply.
 */
MUST_USE bool activity_check_commit(const struct activity *activity, bool has_key,
                                    struct error *err);

/* The activity that this thread works for. A thread adopts one before the work, and NULL after. */
struct activity *activity_current(void);
void activity_adopt(struct activity *activity);

#endif
