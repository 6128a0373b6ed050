#include "base/quota.h"

#include <pthread.h>

#include "base/clock.h"

/*
 * A token bucket, kept as one time for each principal: when its allowance will be full again.
 * Spending moves that time ahead, and the allowance is used up when it is over an hour away.
 */
struct quota {
    const char *what;
    int64_t per_hour;
    pthread_mutex_t lock;
    struct arena *arena;
    int64_t *refilled_at; /* by principal */
    size_t count;
};

struct quota *quota_new(struct arena *arena, const char *what, int64_t per_hour)
{
    struct quota *quota = ARENA_NEW(arena, struct quota);

    *quota = (struct quota){what, per_hour, .arena = arena_child(arena)};
    pthread_mutex_init(&quota->lock, NULL);
    return quota;
}

/* Gives how long the principal's allowance will then take to refill. */
static int64_t spend(struct quota *quota, int32_t principal, int64_t amount)
{
    int64_t now = clock_monotonic();

    pthread_mutex_lock(&quota->lock);
    while (quota->count <= (size_t)principal)
        *ARENA_PUSH(quota->arena, quota->refilled_at, quota->count) = 0;

    int64_t *at = &quota->refilled_at[principal];
    *at = MAX(*at, now) + (int64_t)(amount * (int128)HOUR / quota->per_hour);

    int64_t ahead = *at - now;
    pthread_mutex_unlock(&quota->lock);
    return ahead;
}

bool quota_check(struct quota *quota, int32_t principal, struct error *err)
{
    int64_t excess = spend(quota, principal, 0) - HOUR;

    if (excess <= 0)
        return true;
    err->number = howmany(excess, SECOND);
    return fail(err, ERR_RATE_LIMITED, "you have used up your %s for now", quota->what);
}

void quota_charge(struct quota *quota, int32_t principal, int64_t amount)
{
    spend(quota, principal, amount);
}
