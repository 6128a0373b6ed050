#include "base/tasks.h"

#include <errno.h>
#include <unistd.h>

struct task_pool {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    STAILQ_HEAD(, task) queue;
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

/*
 * Lets go of the lock, and sees to it that a thread is on its way to any waiting task. That one
 * wakes the next, so a burst of short tasks does not cost a wake-up each.
 */
static void unlock_and_wake(struct task_pool *pool)
{
    bool wakes = !STAILQ_EMPTY(&pool->queue) && pool->sleepers > 0 && !pool->is_waking;

    pool->is_waking |= wakes;
    pthread_mutex_unlock(&pool->lock);
    if (wakes)
        pthread_cond_signal(&pool->changed);
}

/* NULL when the pool is stopping and no task is left. */
static struct task *take(struct task_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    while (STAILQ_EMPTY(&pool->queue) && !pool->stopping) {
        pool->sleepers++;
        pthread_cond_wait(&pool->changed, &pool->lock);
        pool->sleepers--;
        pool->is_waking = false;
    }

    struct task *task = STAILQ_FIRST(&pool->queue);
    if (task)
        STAILQ_REMOVE_HEAD(&pool->queue, link);
    unlock_and_wake(pool);
    return task;
}

static void *work(void *pool)
{
    for (struct task *task; (task = take(pool));)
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

struct task_pool *task_pool_new(struct arena *arena, const char *name, size_t threads)
{
    struct task_pool *pool = ARENA_NEW(arena, struct task_pool);

    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->changed, NULL);
    STAILQ_INIT(&pool->queue);
    pool->threads = ARENA_ARRAY(arena, pthread_t, threads);
    while (pool->thread_count < threads)
        pool->threads[pool->thread_count++] = thread_start(name, work, pool);
    arena_defer(arena, stop, pool);
    return pool;
}

void task_pool_submit(struct task_pool *pool, struct task *task)
{
    pthread_mutex_lock(&pool->lock);
    STAILQ_INSERT_TAIL(&pool->queue, task, link);
    unlock_and_wake(pool);
}

/* A running task counts as zero, and parking takes one off: -1 means that all is done. */
void latch_add(struct latch *latch)
{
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
    if (latch->sleeper)
        sem_post(latch->sleeper);
    else
        task_pool_submit(latch->pool, &latch->resume);
}

bool latch_park(struct latch *latch)
{
    return !arrive_last(latch);
}

struct latch *latch_new_blocking(struct arena *arena)
{
    struct latch *latch = ARENA_NEW(arena, struct latch);

    latch->sleeper = ARENA_NEW(arena, sem_t);
    sem_init(latch->sleeper, 0, 0);
    return latch;
}

void latch_wait(struct latch *latch)
{
    if (latch_park(latch))
        TEMP_FAILURE_RETRY(sem_wait(latch->sleeper));
}
