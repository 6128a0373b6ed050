/*
 * What a request is doing, and whether it should go on.
 *
 * Cancelling only raises a flag, from any thread. Whoever waits or works for the request looks at
 * it often, and fails with its cause. Nobody looks once a commit may have landed, so a cancelled
 * request has changed nothing.
 */
#ifndef TARN_BASE_ACTIVITY_H
#define TARN_BASE_ACTIVITY_H

#include <stdatomic.h>

#include "base/error.h"

/* activity.c has the allowed moves. */
enum activity_state {
    ACTIVITY_QUEUED, /* for a thread */
    ACTIVITY_RUNNING,
    ACTIVITY_AWAITS_BODY,
    ACTIVITY_AWAITS_MEMORY,
    ACTIVITY_AWAITS_WORKER,
    ACTIVITY_AWAITS_LOCK,
    ACTIVITY_AWAITS_CHANGE, /* a long poll */
    ACTIVITY_AWAITS_COMMIT,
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

/* NULL stands for work that is no request's, such as maintenance. It is never cancelled. */

/* Asserts that the move is allowed. */
void activity_move(struct activity *activity, enum activity_state state);
const char *activity_state_name(enum activity_state state);

void activity_cancel(struct activity *activity, enum cancel_cause cause);
/* Whether it has been cancelled, or is past its deadline. */
bool activity_is_cancelled(const struct activity *activity);
/* Sets ERR_CANCELLED or ERR_DEADLINE, for one that is. */
void activity_explain(const struct activity *activity, struct error *err);
/* Fails with that error if it is. */
MUST_USE bool activity_check(const struct activity *activity, struct error *err);
/*
 * The last look, with only the commit left to do. A client that has left does not stop that if it
 * sent an idempotency key, since it can come back for the reply.
 */
MUST_USE bool activity_check_commit(const struct activity *activity, bool has_key,
                                    struct error *err);

/* The one that this thread works for. A thread that lends a hand adopts it, and then NULL. */
struct activity *activity_current(void);
void activity_adopt(struct activity *activity);

#endif
