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
#include "rows/protocol.h"

struct worker_pool {
    const char *directory;
    struct quota *time;
    struct task_pool *threads; /* as many as there are workers, so one is always idle for a job */
    struct worker *workers;    /* the spare comes after them */
    size_t count;
    pthread_mutex_t lock;
    struct worker **idle; /* a stack: light use keeps to one process */
    size_t idle_count;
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
    pthread_mutex_init(&pool->lock, NULL);
    pool->count = pool->idle_count = count;
    pool->workers = ARENA_ARRAY(arena, struct worker, count + 1);
    pool->idle = ARENA_ARRAY(arena, struct worker *, count + 1);
    arena_defer(arena, stop_workers, pool);
    for (size_t i = 0; i <= count; i++) {
        pool->workers[i] =
            (struct worker){program, arena_printf(arena, "%s/%zu", pool->directory, i), limits};
        pool->idle[i] = &pool->workers[i];
        if (!directory_make(pool->workers[i].directory, err))
            return false;
    }
    pool->time = quota_new(arena, "worker time", limits.quota_seconds * SECOND);
    pool->threads = task_pool_new(arena, "tarn-jobs", count, 0);
    return true;
}

size_t worker_pool_size(const struct worker_pool *pool)
{
    return pool->count;
}

struct worker *worker_pool_spare(struct worker_pool *pool)
{
    return &pool->workers[pool->count];
}

static void run_job(void *argument)
{
    struct job *job = argument;
    struct worker_pool *pool = job->pool;
    int32_t principal = (int32_t)job->task.owner;
    struct arena *scratch = arena_new();
    int64_t started_at = clock_monotonic();

    pthread_mutex_lock(&pool->lock);
    struct worker *worker = pool->idle[--pool->idle_count];
    pthread_mutex_unlock(&pool->lock);

    if (quota_check(pool->time, principal, &job->error) &&
        job->run(job, worker, scratch, &job->error))
        job->error.code = ERR_NONE;
    quota_charge(pool->time, principal, clock_monotonic() - started_at);
    worker_clear(worker);
    arena_free(scratch);

    pthread_mutex_lock(&pool->lock);
    pool->idle[pool->idle_count++] = worker;
    pthread_mutex_unlock(&pool->lock);
    latch_done(job->latch);
}

void worker_pool_submit(struct worker_pool *pool, struct job *job, int32_t principal,
                        struct latch *latch)
{
    if (!quota_check(pool->time, principal, &job->error))
        return;
    job->pool = pool;
    job->latch = latch;
    job->task = (struct task){run_job, job, (uint32_t)principal};
    latch_add(latch);
    task_pool_submit(pool->threads, &job->task);
}
