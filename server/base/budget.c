#include "base/budget.h"

#include <malloc.h>

#include "base/clock.h"
#include "base/ticker.h"

/* One this small is merely charged, so that it never waits behind a large one. */
#define SMALL_RESERVATION MIB
/* After one this large, the freed memory is worth handing back to the system. */
#define LARGE_RESERVATION (32 * MIB)
#define SWEEP_INTERVAL (100 * MILLISECOND)

struct reservation {
    struct budget *budget;
    int32_t owner;
    size_t bytes;
    struct latch *latch;
    bool is_granted;
    TAILQ_ENTRY(reservation) link;
};

struct budget {
    size_t limit;
    _Atomic size_t used;

    pthread_mutex_t lock;
    TAILQ_HEAD(, reservation) granted, waiting; /* the oldest first */
};

size_t budget_limit(const struct budget *budget)
{
    return budget->limit;
}

size_t budget_used(const struct budget *budget)
{
    return budget->used;
}

void budget_charge(struct budget *budget, ssize_t bytes)
{
    budget->used += (size_t)bytes;
}

static bool fits(size_t bytes, size_t taken, size_t share)
{
    return taken == 0 || taken + bytes <= share;
}

static bool has_room(const struct budget *budget, const struct reservation *wanted)
{
    const struct reservation *other;
    size_t by_all = 0, by_owner = 0;

    TAILQ_FOREACH (other, &budget->granted, link) {
        by_all += other->bytes;
        by_owner += other->owner == wanted->owner ? other->bytes : 0;
    }
    return fits(wanted->bytes, by_all, budget->limit / 2) &&
           fits(wanted->bytes, by_owner, budget->limit / 4);
}

/* Ends the wait of each that has room now, or has been cancelled. Call it with the lock held. */
static void wake_waiters(struct budget *budget)
{
    for (struct reservation *each = TAILQ_FIRST(&budget->waiting), *next; each; each = next) {
        next = TAILQ_NEXT(each, link);
        each->is_granted = has_room(budget, each);
        if (!each->is_granted && !activity_is_cancelled(each->latch->activity))
            continue;
        TAILQ_REMOVE(&budget->waiting, each, link);
        if (each->is_granted) {
            TAILQ_INSERT_TAIL(&budget->granted, each, link);
            budget->used += each->bytes;
        }
        latch_done(each->latch);
    }
}

static void release_small(void *object)
{
    const struct reservation *reservation = object;

    reservation->budget->used -= reservation->bytes;
}

static void release(void *object)
{
    struct reservation *reservation = object;
    struct budget *budget = reservation->budget;

    if (!reservation->is_granted)
        return;
    /* Each thread has a heap of its own, and the next request may run on another. */
    if (reservation->bytes >= LARGE_RESERVATION)
        malloc_trim(0);
    pthread_mutex_lock(&budget->lock);
    TAILQ_REMOVE(&budget->granted, reservation, link);
    budget->used -= reservation->bytes;
    wake_waiters(budget);
    pthread_mutex_unlock(&budget->lock);
}

void budget_reserve(struct budget *budget, struct arena *arena, int32_t owner, size_t bytes,
                    struct latch *latch)
{
    struct reservation *reservation = ARENA_NEW(arena, struct reservation);

    *reservation = (struct reservation){budget, owner, bytes, latch};
    if (bytes <= SMALL_RESERVATION) {
        budget->used += bytes;
        arena_defer(arena, release_small, reservation);
        return;
    }
    arena_defer(arena, release, reservation);
    latch_add(latch, ACTIVITY_AWAITS_MEMORY);
    pthread_mutex_lock(&budget->lock);
    TAILQ_INSERT_TAIL(&budget->waiting, reservation, link);
    wake_waiters(budget);
    pthread_mutex_unlock(&budget->lock);
}

static int64_t wake_cancelled(const struct tick *tick)
{
    struct budget *budget = tick->argument;

    pthread_mutex_lock(&budget->lock);
    wake_waiters(budget);
    pthread_mutex_unlock(&budget->lock);
    return SWEEP_INTERVAL;
}

struct budget *budget_new(struct arena *arena, size_t limit)
{
    struct budget *budget = ARENA_NEW(arena, struct budget);

    budget->limit = limit;
    pthread_mutex_init(&budget->lock, NULL);
    TAILQ_INIT(&budget->granted);
    TAILQ_INIT(&budget->waiting);
    ticker_start(arena, "tarn-budget", wake_cancelled, budget);
    return budget;
}
