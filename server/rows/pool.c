#include "rows/pool.h"

#include <assert.h>
#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/quota.h"
#include "base/ticker.h"
#include "rows/job_queue.h"
#include "rows/protocol.h"
#include "rows/scratch_directory.h"

#define SWEEP_INTERVAL (100 * MILLISECOND)

struct worker_pool {
    const char *directory;
    struct quota *time_quota;
    size_t size, thread_count;
    pthread_t *threads;
    struct worker *workers; /* as many as there are threads, and then the spare */

    pthread_mutex_t lock; /* over the rest */
    pthread_cond_t changed;
    struct job_queue *queue;
    struct worker **idle; /* a stack, so that under light use only one process is started */
    size_t idle_count;
    bool is_stopping;
};

static bool find_program(struct arena *arena, const char **program, struct error *err)
{
    char self[PATH_MAX];

    if (!realpath("/proc/self/exe", self))
        return fail_errno(err, "cannot find this program's own path");
    *program = arena_printf(arena, "%s/" WORKER_PROGRAM, dirname(self));
    return access(*program, X_OK) == 0 || fail_errno(err, "cannot run %s", *program);
}

/* Waits for a job that may start, and pairs it with a worker. NULL when the pool has stopped. */
static struct job *take_job(struct worker_pool *pool, struct worker **worker)
{
    pthread_mutex_lock(&pool->lock);
    struct job *job = job_queue_take(pool->queue, clock_monotonic());
    while (!job && !pool->is_stopping) {
        pthread_cond_wait(&pool->changed, &pool->lock);
        job = job_queue_take(pool->queue, clock_monotonic());
    }
    if (job) {
        assert(pool->idle_count > 0);
        *worker = pool->idle[--pool->idle_count];
        pthread_cond_signal(&pool->changed); /* one job's end can make room for two */
    }
    pthread_mutex_unlock(&pool->lock);
    return job;
}

/* The request may have been cancelled, or the quota used up, while the job was queued. */
static bool may_start(struct worker_pool *pool, const struct job *job, struct error *err)
{
    return activity_check(job->latch->activity, err) &&
           quota_check(pool->time_quota, job->principal, err);
}

static void run_job(struct worker_pool *pool, struct job *job, struct worker *worker)
{
    struct arena *scratch = arena_new();

    activity_adopt(job->latch->activity);
    if (may_start(pool, job, &job->error) && job->run(job, worker, scratch, &job->error))
        job->error.code = ERR_NONE;
    activity_adopt(NULL);
    worker_clear(worker);
    arena_free(scratch);
}

static void end_job(struct worker_pool *pool, struct job *job, struct worker *worker,
                    int64_t micros)
{
    quota_charge(pool->time_quota, job->principal, micros);
    pthread_mutex_lock(&pool->lock);
    job_queue_finish(pool->queue, job, micros, clock_monotonic());
    assert(pool->idle_count < pool->thread_count);
    pool->idle[pool->idle_count++] = worker;
    pthread_mutex_unlock(&pool->lock);
    latch_done(job->latch);
}

static void *run_jobs(void *pool)
{
    struct worker *worker = NULL;

    for (struct job *job; (job = take_job(pool, &worker));) {
        int64_t started_at = clock_monotonic();

        run_job(pool, job, worker);
        end_job(pool, job, worker, clock_monotonic() - started_at);
    }
    return NULL;
}

/* A cancelled request need not wait for its jobs' turns. */
static int64_t drop_cancelled_jobs(const struct tick *tick)
{
    struct worker_pool *pool = tick->argument;
    struct jobs cancelled = TAILQ_HEAD_INITIALIZER(cancelled);

    pthread_mutex_lock(&pool->lock);
    job_queue_remove_cancelled(pool->queue, &cancelled);
    pthread_mutex_unlock(&pool->lock);
    for (struct job *job = TAILQ_FIRST(&cancelled), *next; job; job = next) {
        next = TAILQ_NEXT(job, link);
        activity_explain(job->latch->activity, &job->error);
        latch_done(job->latch);
    }
    return SWEEP_INTERVAL;
}

static void stop_threads(void *object)
{
    struct worker_pool *pool = object;

    pthread_mutex_lock(&pool->lock);
    pool->is_stopping = true;
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
    for (size_t i = 0; i < pool->thread_count; i++)
        pthread_join(pool->threads[i], NULL);
}

static void start_threads(struct arena *arena, struct worker_pool *pool)
{
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->changed, NULL);
    pool->queue = job_queue_new(arena, pool->size);
    pool->threads = ARENA_ARRAY(arena, pthread_t, pool->thread_count);
    for (size_t i = 0; i < pool->thread_count; i++)
        pool->threads[i] = thread_start("tarn-jobs", run_jobs, pool);
    arena_defer(arena, stop_threads, pool);
    ticker_start(arena, "tarn-sweep", drop_cancelled_jobs, pool);
}

static void stop_workers(void *object)
{
    struct worker_pool *pool = object;

    for (size_t i = 0; i <= pool->thread_count; i++)
        worker_stop(&pool->workers[i]);
    directory_remove(pool->directory);
}

static bool add_workers(struct arena *arena, struct worker_pool *pool, const char *program,
                        struct worker_limits limits, struct error *err)
{
    pool->workers = ARENA_ARRAY(arena, struct worker, pool->thread_count + 1);
    pool->idle = ARENA_ARRAY(arena, struct worker *, pool->thread_count);
    arena_defer(arena, stop_workers, pool);
    for (size_t i = 0; i <= pool->thread_count; i++) {
        const char *directory = arena_printf(arena, "%s/%zu", pool->directory, i);

        pool->workers[i] = (struct worker){program, directory, limits};
        if (!directory_make(directory, err))
            return false;
    }
    for (size_t i = 0; i < pool->thread_count; i++)
        pool->idle[pool->idle_count++] = &pool->workers[i];
    return true;
}

bool worker_pool_new(struct arena *arena, const char *scratch_root, size_t size,
                     struct worker_limits limits, struct worker_pool **created, struct error *err)
{
    struct worker_pool *pool = ARENA_NEW(arena, struct worker_pool);
    const char *program;

    *created = pool;
    pool->size = size;
    pool->thread_count = size + 1;
    if (!find_program(arena, &program, err))
        return false;
    if (!scratch_directory_claim(arena, scratch_root, &pool->directory, err))
        return false;
    if (!add_workers(arena, pool, program, limits, err))
        return false;
    pool->time_quota = quota_new(arena, "worker time", limits.quota_seconds * SECOND);
    start_threads(arena, pool);
    return true;
}

size_t worker_pool_size(const struct worker_pool *pool)
{
    return pool->size;
}

const char *worker_pool_directory(const struct worker_pool *pool)
{
    return pool->directory;
}

struct worker *worker_pool_spare(struct worker_pool *pool)
{
    return &pool->workers[pool->thread_count];
}

void worker_pool_submit(struct worker_pool *pool, struct job *job, int32_t principal,
                        struct latch *latch)
{
    if (!quota_check(pool->time_quota, principal, &job->error))
        return;
    job->principal = principal;
    job->latch = latch;
    latch_add(latch, ACTIVITY_AWAITS_WORKER);
    pthread_mutex_lock(&pool->lock);
    job_queue_add(pool->queue, job);
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_signal(&pool->changed);
}
