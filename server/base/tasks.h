/*
 * A pool of threads that runs tasks, and the latch, with which a task waits without a thread.
 *
 * A task *hands out* work to other threads (latch_add), and then *parks* (latch_park). Each of
 * those threads reports when its work is over (latch_done). Whoever comes last, the parking task or
 * one of them, makes the task go on. These rules make that safe:
 *
 * - Only the running task adds to its latch, and it does so before the work can finish.
 * - Each latch_add is matched by one latch_done, even if the work fails or is cancelled.
 * - The task goes on exactly once after it parks, and only when all of the work is over.
 * - After latch_done, or a latch_park that gives true, the caller must not touch the task's memory:
 *   the task may already have ended on another thread.
 */
#ifndef TARN_BASE_TASKS_H
#define TARN_BASE_TASKS_H

#include <semaphore.h>
#include <stdatomic.h>
#include <sys/queue.h>

#include "base/activity.h"
#include "base/arena.h"
#include "base/thread.h"

/* The caller owns a task, and keeps it alive until it has begun to run. */
struct task {
    void (*run)(void *argument);
    void *argument;
    uint32_t owner; /* owners take turns, so that one with many tasks does not starve the others */
    STAILQ_ENTRY(task) link;
};

struct task_pool;

/*
 * One owner's tasks run on all but `reserved` of the threads at most, or on all of them if that
 * would leave none. Freeing `arena` finishes the queued tasks and ends the threads.
 */
struct task_pool *task_pool_new(struct arena *arena, const char *name, size_t threads,
                                size_t reserved);
/* Safe on any thread. One owner's tasks begin in the order in which they were submitted. */
void task_pool_submit(struct task_pool *pool, struct task *task);

/* The task sets the first three members, and the others start zeroed. */
struct latch {
    struct task_pool *pool;
    struct task resume;          /* submitted to `pool` when the wait is over */
    struct activity *activity;   /* or NULL. If it is cancelled, the work should end early. */
    enum activity_state awaited; /* what the latest latch_add was for */
    atomic_int pending;          /* the work that is not over, less one while the task is parked */
    sem_t *sleeper;              /* of a blocking latch: posted in place of submitting `resume` */
};

/* `awaited` is the state that the activity will show while the task is parked. */
void latch_add(struct latch *latch, enum activity_state awaited);
void latch_done(struct latch *latch);
/* True if the task must now return, to be resumed later. False if nothing is pending. */
MUST_USE bool latch_park(struct latch *latch);

/* A latch for a task that keeps its thread. It must wait before it frees the work's memory. */
struct latch *latch_new_blocking(struct arena *arena);
/* Returns once nothing is pending. Only for a blocking latch. */
void latch_wait(struct latch *latch);

#endif
