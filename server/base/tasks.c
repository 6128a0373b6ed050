#include "base/tasks.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"

/* Owners share these by a remainder. One bit of a word stands for each. */
enum { LANES = 64 };

struct lane {
    STAILQ_HEAD(, task) queue;
    size_t running;
};

struct task_pool {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct lane lanes[LANES];
    uint64_t ready;         /* the lanes that have a task, and room to run it */
    size_t next, lane_room; /* whose turn it is, and how many threads each may have */
    size_t sleepers;
    bool is_waking; /* a sleeper has been signalled, and has yet to look at the queue */
    bool stopping;
    pthread_t *threads;
    size_t thread_count;
};

pthread_t thread_start(const char *name, void *(*run)(void *), void *argument)
{
    pthread_t thread;

    if (pthread_create(&thread, NULL, run, argument) != 0)
        or_abort(NULL);
    pthread_setname_np(thread, name);
    return thread;
}

void condition_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t until)
{
    pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC,
                           &(struct timespec){until / SECOND, until % SECOND * 1000});
}

static void review(struct task_pool *pool, const struct lane *lane)
{
    uint64_t bit = UINT64_C(1) << (lane - pool->lanes);
    bool is_ready = !STAILQ_EMPTY(&lane->queue) && lane->running < pool->lane_room;

    pool->ready = is_ready ? pool->ready | bit : pool->ready & ~bit;
}

/*
 * Lets go of the lock, and sees to it that a thread is on its way to any waiting task. That one
 * wakes the next, so a burst of short tasks does not cost a wake-up each.
 */
static void unlock_and_wake(struct task_pool *pool)
{
    bool wakes = pool->ready && pool->sleepers > 0 && !pool->is_waking;

    pool->is_waking |= wakes;
    pthread_mutex_unlock(&pool->lock);
    if (wakes)
        pthread_cond_signal(&pool->changed);
}

/* Ends the thread's task in `*lane`, if any, and takes another. NULL when the pool has stopped. */
static struct task *take(struct task_pool *pool, struct lane **lane)
{
    struct task *task = NULL;

    pthread_mutex_lock(&pool->lock);
    if (*lane) {
        (*lane)->running--;
        review(pool, *lane);
    }
    while (!pool->ready && !pool->stopping) {
        pool->sleepers++;
        pthread_cond_wait(&pool->changed, &pool->lock);
        pool->sleepers--;
        pool->is_waking = false;
    }
    if (pool->ready) {
        uint64_t ahead = pool->ready >> pool->next << pool->next;
        size_t turn = (size_t)__builtin_ctzll(ahead ? ahead : pool->ready);

        *lane = &pool->lanes[turn];
        task = STAILQ_FIRST(&(*lane)->queue);
        STAILQ_REMOVE_HEAD(&(*lane)->queue, link);
        (*lane)->running++;
        review(pool, *lane);
        pool->next = (turn + 1) % LANES;
    }
    unlock_and_wake(pool);
    return task;
}

static void *work(void *pool)
{
    struct lane *lane = NULL;

    for (struct task *task; (task = take(pool, &lane));)
        task->run(task->argument);
    return NULL;
}

static void stop(void *object)
{
    struct task_pool *pool = object;

    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
    for (size_t i = 0; i < pool->thread_count; i++)
        pthread_join(pool->threads[i], NULL);
}

struct task_pool *task_pool_new(struct arena *arena, const char *name, size_t threads,
                                size_t reserved)
{
    struct task_pool *pool = ARENA_NEW(arena, struct task_pool);

    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->changed, NULL);
    for (size_t i = 0; i < LANES; i++)
        STAILQ_INIT(&pool->lanes[i].queue);
    pool->lane_room = threads > reserved ? threads - reserved : threads;
    pool->threads = ARENA_ARRAY(arena, pthread_t, threads);
    while (pool->thread_count < threads)
        pool->threads[pool->thread_count++] = thread_start(name, work, pool);
    arena_defer(arena, stop, pool);
    return pool;
}

void task_pool_submit(struct task_pool *pool, struct task *task)
{
    struct lane *lane = &pool->lanes[task->owner % LANES];

    pthread_mutex_lock(&pool->lock);
    STAILQ_INSERT_TAIL(&lane->queue, task, link);
    review(pool, lane);
    unlock_and_wake(pool);
}

/* A running task counts as zero, and parking takes one off: -1 means that all is done. */
void latch_add(struct latch *latch, enum activity_state awaited)
{
    latch->awaited = awaited;
    atomic_fetch_add(&latch->pending, 1);
}

static bool arrive_last(struct latch *latch)
{
    if (atomic_fetch_sub(&latch->pending, 1) > 0)
        return false;
    atomic_store(&latch->pending, 0);
    return true;
}

void latch_done(struct latch *latch)
{
    if (!arrive_last(latch))
        return;
    if (latch->sleeper) {
        sem_post(latch->sleeper);
        return;
    }
    activity_move(latch->activity, ACTIVITY_QUEUED);
    task_pool_submit(latch->pool, &latch->resume);
}

bool latch_park(struct latch *latch)
{
    if (latch->pending == 0)
        return false;
    activity_move(latch->activity, latch->awaited);
    if (!arrive_last(latch))
        return true;
    activity_move(latch->activity, ACTIVITY_RUNNING);
    return false;
}

struct latch *latch_new_blocking(struct arena *arena)
{
    struct latch *latch = ARENA_NEW(arena, struct latch);

    latch->activity = activity_current();
    latch->sleeper = ARENA_NEW(arena, sem_t);
    sem_init(latch->sleeper, 0, 0);
    return latch;
}

void latch_wait(struct latch *latch)
{
    if (!latch_park(latch))
        return;
    TEMP_FAILURE_RETRY(sem_wait(latch->sleeper));
    activity_move(latch->activity, ACTIVITY_RUNNING);
}
