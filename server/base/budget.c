#include "base/budget.h"

#include <assert.h>
#include <malloc.h>

#include "base/clock.h"
#include "base/ticker.h"

/* A reservation this small is only charged, so that it never waits behind a large one. */
#define SMALL_RESERVATION MIB
/* After one this large, the freed memory is worth handing back to the system. */
#define LARGE_RESERVATION (32 * MIB)
#define SWEEP_INTERVAL (100 * MILLISECOND)

/* A reservation is on the list of its state, and on none once it is cancelled. */
enum reservation_state { WAITING, GRANTED, CANCELLED };

struct reservation {
    struct budget *budget;
    int32_t owner;
    size_t bytes;
    struct latch *latch;
    enum reservation_state state;
    TAILQ_ENTRY(reservation) link;
};

struct budget {
    size_t limit;
    _Atomic size_t used;

    pthread_mutex_t lock; /* over the lists, and the states of what is on them */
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

/* Resumes each waiter that has room now, or whose request is cancelled. The caller has the lock. */
static void wake_waiters(struct budget *budget)
{
    for (struct reservation *each = TAILQ_FIRST(&budget->waiting), *next; each; each = next) {
        bool is_granted = has_room(budget, each);

        assert(each->state == WAITING);
        next = TAILQ_NEXT(each, link);
        if (!is_granted && !activity_is_cancelled(each->latch->activity))
            continue;
        TAILQ_REMOVE(&budget->waiting, each, link);
        each->state = is_granted ? GRANTED : CANCELLED;
        if (is_granted) {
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

    assert(reservation->state != WAITING);
    if (reservation->state == CANCELLED)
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

    *reservation = (struct reservation){
        .budget = budget, .owner = owner, .bytes = bytes, .latch = latch, .state = WAITING};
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

/* Cancelling wakes nobody, so a timer looks for the waiters that it has hit. */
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
