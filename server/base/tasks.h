/* A pool of threads, and a way for a task to wait without holding one. */
#ifndef TARN_BASE_TASKS_H
#define TARN_BASE_TASKS_H

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/queue.h>

#include "base/activity.h"
#include "base/arena.h"

/* The caller owns a task, and keeps it alive until it has begun to run. */
struct task {
    void (*run)(void *argument);
    void *argument;
    uint32_t owner; /* owners take turns, so that one with many tasks does not starve the others */
    STAILQ_ENTRY(task) link;
};

struct task_pool;

/*
 * No owner gets the last `reserved` of the threads, unless those are all there are. Freeing `arena`
 * finishes the queued tasks and ends the threads.
 */
struct task_pool *task_pool_new(struct arena *arena, const char *name, size_t threads,
                                size_t reserved);
void task_pool_submit(struct task_pool *pool, struct task *task);

/* Aborts if the thread cannot be made. */
pthread_t thread_start(const char *name, void *(*run)(void *), void *argument);

/* `until` is on the monotonic clock. It may return early, as any wait on a condition may. */
void condition_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t until);

/*
 * The one way in which a request waits. It counts the work that a task has handed to other threads.
 * The task parks once it has handed out everything, and the last piece to finish puts `resume` back
 * on the pool. Whoever holds a piece ends it early if the activity is cancelled.
 */
struct latch {
    struct task_pool *pool;
    struct task resume;
    struct activity *activity;   /* or NULL */
    enum activity_state awaited; /* what the last piece was */
    atomic_int pending;
    sem_t *sleeper; /* posted instead, in a latch that latch_wait is used on */
};

/* By the task, before it hands out a piece of work. */
void latch_add(struct latch *latch, enum activity_state awaited);
/* By whoever did that work, as the last thing that it does with the task's memory. */
void latch_done(struct latch *latch);
/* False if nothing is pending. True if the task must now return and touch nothing more. */
MUST_USE bool latch_park(struct latch *latch);

/* For a task that keeps its thread instead. It must wait before it lets go of the work's memory. */
struct latch *latch_new_blocking(struct arena *arena);
void latch_wait(struct latch *latch);

#endif
