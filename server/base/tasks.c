#include "base/tasks.h"

#include <assert.h>
#include <errno.h>
#include <unistd.h>

/* A task queues in the lane of its owner modulo this, so that a set of lanes fits in a word. */
enum { LANES = 64 };

struct lane {
    STAILQ_HEAD(, task) queue;
    size_t running;
};

struct task_pool {
    pthread_mutex_t lock; /* over all but the threads */
    pthread_cond_t changed;
    struct lane lanes[LANES];
    size_t lane_limit; /* how many threads one lane may have */
    uint64_t ready;    /* a bit for each lane that has a task queued and is below that limit */
    size_t next_lane;  /* where the search for a ready lane starts */
    size_t sleepers;   /* threads that wait on `changed` */
    bool is_waking;    /* a sleeper has been signalled, and has yet to look at the queue */
    bool is_stopping;
    pthread_t *threads;
    size_t thread_count;
};

/* Call it after every change to a lane, with the lock held. */
static void update_ready(struct task_pool *pool, const struct lane *lane)
{
    uint64_t bit = UINT64_C(1) << (lane - pool->lanes);
    bool is_ready = !STAILQ_EMPTY(&lane->queue) && lane->running < pool->lane_limit;

    pool->ready = is_ready ? pool->ready | bit : pool->ready & ~bit;
}

/*
 * Unlocks the pool, and wakes a sleeper if a task is ready and none is being woken already. That
 * thread wakes the next in turn, so a burst of short tasks does not cost a wake-up each.
 */
static void unlock_and_wake(struct task_pool *pool)
{
    bool wakes = pool->ready && pool->sleepers > 0 && !pool->is_waking;

    pool->is_waking |= wakes;
    pthread_mutex_unlock(&pool->lock);
    if (wakes)
        pthread_cond_signal(&pool->changed);
}

/* Chooses among the ready lanes, round robin. */
static struct lane *choose_lane(struct task_pool *pool)
{
    uint64_t ahead = pool->ready >> pool->next_lane << pool->next_lane;
    size_t index = (size_t)__builtin_ctzll(ahead ? ahead : pool->ready);
    struct lane *lane = &pool->lanes[index];

    assert(!STAILQ_EMPTY(&lane->queue) && lane->running < pool->lane_limit);
    pool->next_lane = (index + 1) % LANES;
    return lane;
}

/*
 * Waits for a task, and sets `*lane` to its lane. It first counts the thread's previous task out of
 * `*lane`, so that a task costs one lock. NULL when the pool has stopped.
 */
static struct task *take_task(struct task_pool *pool, struct lane **lane)
{
    struct task *task = NULL;

    pthread_mutex_lock(&pool->lock);
    if (*lane) {
        (*lane)->running--;
        update_ready(pool, *lane);
    }
    while (!pool->ready && !pool->is_stopping) {
        pool->sleepers++;
        pthread_cond_wait(&pool->changed, &pool->lock);
        pool->sleepers--;
        pool->is_waking = false;
    }
    if (pool->ready) {
        *lane = choose_lane(pool);
        task = STAILQ_FIRST(&(*lane)->queue);
        STAILQ_REMOVE_HEAD(&(*lane)->queue, link);
        (*lane)->running++;
        update_ready(pool, *lane);
    }
    unlock_and_wake(pool);
    return task;
}

static void *run_tasks(void *pool)
{
    struct lane *lane = NULL;

    for (struct task *task; (task = take_task(pool, &lane));)
        task->run(task->argument);
    return NULL;
}

static void stop(void *object)
{
    struct task_pool *pool = object;

    pthread_mutex_lock(&pool->lock);
    pool->is_stopping = true;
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
    pool->lane_limit = threads > reserved ? threads - reserved : threads;
    pool->threads = ARENA_ARRAY(arena, pthread_t, threads);
    while (pool->thread_count < threads)
        pool->threads[pool->thread_count++] = thread_start(name, run_tasks, pool);
    arena_defer(arena, stop, pool);
    return pool;
}

void task_pool_submit(struct task_pool *pool, struct task *task)
{
    struct lane *lane = &pool->lanes[task->owner % LANES];

    pthread_mutex_lock(&pool->lock);
    STAILQ_INSERT_TAIL(&lane->queue, task, link);
    update_ready(pool, lane);
    unlock_and_wake(pool);
}

void latch_add(struct latch *latch, enum activity_state awaited)
{
    assert(latch->pool || latch->sleeper); /* or nothing could resume the task */
    latch->awaited = awaited;
    atomic_fetch_add(&latch->pending, 1);
}

/*
 * The task and each piece of work call this once. That is one call more than there were adds, so
 * only the last of them finds zero. It gets true, and leaves the latch ready for another wait.
 */
static bool count_down(struct latch *latch)
{
    int before = atomic_fetch_sub(&latch->pending, 1);

    assert(before >= 0);
    if (before > 0)
        return false;
    atomic_store(&latch->pending, 0);
    return true;
}

void latch_done(struct latch *latch)
{
    if (!count_down(latch))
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
    /* The move comes first: once the task has counted down, another thread may resume it. */
    activity_move(latch->activity, latch->awaited);
    if (!count_down(latch))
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
    assert(latch->sleeper);
    if (!latch_park(latch))
        return;
    TEMP_FAILURE_RETRY(sem_wait(latch->sleeper));
    activity_move(latch->activity, ACTIVITY_RUNNING);
}
