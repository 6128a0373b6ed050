#include "base/activity.h"

#include <assert.h>

#include "base/clock.h"

#define TO(state) (1U << ACTIVITY_##state)

/* A wait ends in the queue for a thread, unless the request has kept its thread meanwhile. */
static const struct {
    const char *name;
    unsigned moves;
} states[ACTIVITY_STATES] = {
    [ACTIVITY_QUEUED] = {"queued", TO(RUNNING)},
    [ACTIVITY_RUNNING] = {"running", TO(QUEUED) | TO(AWAITS_BODY) | TO(AWAITS_MEMORY) |
                                         TO(AWAITS_WORKER) | TO(AWAITS_LOCK) | TO(AWAITS_CHANGE) |
                                         TO(AWAITS_COMMIT) | TO(AWAITS_CLIENT) | TO(REPLYING)},
    [ACTIVITY_AWAITS_BODY] = {"receiving", TO(QUEUED) | TO(RUNNING)},
    [ACTIVITY_AWAITS_MEMORY] = {"waiting_for_memory", TO(QUEUED) | TO(RUNNING)},
    [ACTIVITY_AWAITS_WORKER] = {"waiting_for_worker", TO(QUEUED) | TO(RUNNING)},
    [ACTIVITY_AWAITS_LOCK] = {"waiting_for_lock", TO(QUEUED) | TO(RUNNING)},
    [ACTIVITY_AWAITS_CHANGE] = {"waiting_for_change", TO(QUEUED) | TO(RUNNING)},
    [ACTIVITY_AWAITS_COMMIT] = {"committing", TO(QUEUED) | TO(RUNNING)},
    [ACTIVITY_AWAITS_CLIENT] = {"replying", TO(QUEUED) | TO(RUNNING)},
    [ACTIVITY_REPLYING] = {"replying"},
};

static _Thread_local struct activity *current;

void activity_move(struct activity *activity, enum activity_state state)
{
    if (!activity)
        return;
    assert(states[activity->state].moves & 1U << state);
    atomic_store_explicit(&activity->state, state, memory_order_release);
}

const char *activity_state_name(enum activity_state state)
{
    return states[state].name;
}

void activity_cancel(struct activity *activity, enum cancel_cause cause)
{
    enum cancel_cause none = CANCEL_NONE;

    assert(cause != CANCEL_NONE);
    if (cause == CANCEL_ASKED)
        atomic_store(&activity->cancel, cause);
    else
        atomic_compare_exchange_strong(&activity->cancel, &none, cause);
}

bool activity_is_cancelled(const struct activity *activity)
{
    if (!activity)
        return false;
    return activity->cancel || (activity->deadline && clock_monotonic() > activity->deadline);
}

void activity_explain(const struct activity *activity, struct error *err)
{
    if (activity->cancel == CANCEL_DISCONNECTED)
        error_set(err, ERR_CANCELLED, "the client has closed its connection");
    else if (activity->cancel == CANCEL_ASKED)
        error_set(err, ERR_CANCELLED, "the request has been cancelled");
    else
        error_set(err, ERR_DEADLINE,
                  "the request outlasted its Tarn-Timeout, or the server's --request-timeout");
}

bool activity_check(const struct activity *activity, struct error *err)
{
    if (!activity_is_cancelled(activity))
        return true;
    activity_explain(activity, err);
    return false;
}

bool activity_check_commit(const struct activity *activity, bool has_key, struct error *err)
{
    if (has_key && activity && activity->cancel == CANCEL_DISCONNECTED)
        return true;
    return activity_check(activity, err);
}

struct activity *activity_current(void)
{
    return current;
}

void activity_adopt(struct activity *activity)
{
    current = activity;
}
