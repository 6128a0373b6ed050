#include "rows/pool.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/quota.h"
#include "base/ticker.h"
#include "rows/job_queue.h"
#include "rows/protocol.h"

#define SWEEP_INTERVAL (100 * MILLISECOND)

struct worker_pool {
    const char *directory;
    struct quota *time;
    size_t share, count;    /* how many workers one kind of job may have, and how many there are */
    struct worker *workers; /* the spare comes after them */
    pthread_t *threads;     /* one for each worker, so one is always idle for a thread */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct job_queue *queue;
    struct worker **idle; /* a stack: light use keeps to one process */
    size_t idle_count;
    bool stopping;
};

static bool lock(struct arena *arena, const char *path, int how)
{
    int fd = fd_keep(arena, open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC));

    return fd >= 0 && flock(fd, how) == 0;
}

static void remove_if_abandoned(struct arena *arena, const char *path)
{
    if (lock(arena, path, LOCK_EX | LOCK_NB))
        directory_remove(path);
}

/* Daemons may share the root. Each holds a lock on its own directory for as long as it lives. */
static bool claim_directory(struct arena *arena, const char *root, const char **directory,
                            struct error *err)
{
    char *path = arena_printf(arena, "%s/XXXXXX", root);
    struct arena *meanwhile = arena_new();
    bool ok = lock(meanwhile, root, LOCK_EX);

    if (ok)
        directory_each(meanwhile, root, remove_if_abandoned);
    ok = (ok && mkdtemp(path) && lock(arena, path, LOCK_EX)) ||
         fail_errno(err, "cannot make a directory in %s", root);
    arena_free(meanwhile);
    *directory = path;
    return ok;
}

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
    struct job *job;

    pthread_mutex_lock(&pool->lock);
    while (!(job = job_queue_take(pool->queue, clock_monotonic())) && !pool->stopping)
        pthread_cond_wait(&pool->changed, &pool->lock);
    if (job) {
        *worker = pool->idle[--pool->idle_count];
        pthread_cond_signal(&pool->changed); /* one job's end can make room for two */
    }
    pthread_mutex_unlock(&pool->lock);
    return job;
}

static void run_job(struct worker_pool *pool, struct job *job, struct worker *worker)
{
    struct arena *scratch = arena_new();

    activity_adopt(job->latch->activity);
    if (activity_check(job->latch->activity, &job->error) &&
        quota_check(pool->time, job->principal, &job->error) &&
        job->run(job, worker, scratch, &job->error))
        job->error.code = ERR_NONE;
    activity_adopt(NULL);
    worker_clear(worker);
    arena_free(scratch);
}

static void end_job(struct worker_pool *pool, struct job *job, struct worker *worker,
                    int64_t micros)
{
    quota_charge(pool->time, job->principal, micros);
    pthread_mutex_lock(&pool->lock);
    job_queue_finish(pool->queue, job, micros, clock_monotonic());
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
    job_queue_sweep(pool->queue, &cancelled);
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
    pool->stopping = true;
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
    for (size_t i = 0; i < pool->count; i++)
        pthread_join(pool->threads[i], NULL);
}

static void start_threads(struct arena *arena, struct worker_pool *pool)
{
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->changed, NULL);
    pool->queue = job_queue_new(arena, pool->share);
    pool->threads = ARENA_ARRAY(arena, pthread_t, pool->count);
    for (size_t i = 0; i < pool->count; i++)
        pool->threads[i] = thread_start("tarn-jobs", run_jobs, pool);
    arena_defer(arena, stop_threads, pool);
    ticker_start(arena, "tarn-sweep", drop_cancelled_jobs, pool);
}

static void stop_workers(void *object)
{
    struct worker_pool *pool = object;

    for (size_t i = 0; i <= pool->count; i++)
        worker_stop(&pool->workers[i]);
    directory_remove(pool->directory);
}

bool worker_pool_new(struct arena *arena, const char *scratch_root, size_t count,
                     struct worker_limits limits, struct worker_pool **created, struct error *err)
{
    struct worker_pool *pool = *created = ARENA_NEW(arena, struct worker_pool);
    const char *program;

    if (!find_program(arena, &program, err) || !directory_make(scratch_root, err) ||
        !claim_directory(arena, scratch_root, &pool->directory, err))
        return false;
    pool->share = count;
    pool->count = pool->idle_count = count + 1;
    pool->workers = ARENA_ARRAY(arena, struct worker, pool->count + 1);
    pool->idle = ARENA_ARRAY(arena, struct worker *, pool->count + 1);
    arena_defer(arena, stop_workers, pool);
    for (size_t i = 0; i <= pool->count; i++) {
        pool->workers[i] =
            (struct worker){program, arena_printf(arena, "%s/%zu", pool->directory, i), limits};
        pool->idle[i] = &pool->workers[i];
        if (!directory_make(pool->workers[i].directory, err))
            return false;
    }
    pool->time = quota_new(arena, "worker time", limits.quota_seconds * SECOND);
    start_threads(arena, pool);
    return true;
}

size_t worker_pool_size(const struct worker_pool *pool)
{
    return pool->share;
}

const char *worker_pool_directory(const struct worker_pool *pool)
{
    return pool->directory;
}

struct worker *worker_pool_spare(struct worker_pool *pool)
{
    return &pool->workers[pool->count];
}

void worker_pool_submit(struct worker_pool *pool, struct job *job, int32_t principal,
                        struct latch *latch)
{
    if (!quota_check(pool->time, principal, &job->error))
        return;
    job->principal = principal;
    job->latch = latch;
    latch_add(latch, ACTIVITY_AWAITS_WORKER);
    pthread_mutex_lock(&pool->lock);
    job_queue_add(pool->queue, job);
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_signal(&pool->changed);
}
