#include "rows/job_queue.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

#include "base/clock.h"

#define LARGE_JOB_BYTES (16 * (int64_t)MIB)
/* The time that a principal has used counts for half as much after this long. */
#define HALF_LIFE (10 * SECOND)
/* Counted as a job starts, so that a principal's jobs do not all start before one has ended. */
#define START_CHARGE MILLISECOND

enum { KIND_WRITE = 1, KIND_LARGE = 2, KINDS = 4 };

/* One principal's waiting jobs of one kind. It exists while there are any. */
struct lane {
    int32_t principal;
    struct jobs jobs;
    TAILQ_ENTRY(lane) link;
};

TAILQ_HEAD(lanes, lane);

/* What the queue knows of one principal. */
struct usage {
    double micros; /* of the workers' time, as of `updated_at` */
    int64_t updated_at;
    struct lane *lanes[KINDS]; /* NULL where it has no waiting job */
};

struct job_queue {
    struct arena *arena;
    struct usage *usages; /* by principal */
    size_t usage_count;
    struct lanes lanes[KINDS];
    size_t running[KINDS]; /* none is above `kind_limit` */
    size_t kind_limit;
    unsigned last_kind; /* of the job that was taken last */
};

struct job_queue *job_queue_new(struct arena *arena, size_t kind_limit)
{
    struct job_queue *queue = ARENA_NEW(arena, struct job_queue);

    *queue = (struct job_queue){.arena = arena_child(arena), .kind_limit = kind_limit};
    for (unsigned kind = 0; kind < KINDS; kind++)
        TAILQ_INIT(&queue->lanes[kind]);
    return queue;
}

static unsigned kind_of(const struct job *job)
{
    return (job->is_for_write ? KIND_WRITE : 0) | (job->bytes > LARGE_JOB_BYTES ? KIND_LARGE : 0);
}

static struct usage *usage_of(struct job_queue *queue, int32_t principal)
{
    while (queue->usage_count <= (size_t)principal)
        *ARENA_PUSH(queue->arena, queue->usages, queue->usage_count) = (struct usage){0};
    return &queue->usages[principal];
}

static double recent_use(const struct usage *usage, int64_t now)
{
    return usage->micros * exp2((double)(usage->updated_at - now) / HALF_LIFE);
}

static void charge(struct usage *usage, int64_t micros, int64_t now)
{
    usage->micros = recent_use(usage, now) + (double)micros;
    usage->updated_at = now;
}

void job_queue_add(struct job_queue *queue, struct job *job)
{
    unsigned kind = kind_of(job);
    struct lane **lane = &usage_of(queue, job->principal)->lanes[kind];

    if (!*lane) {
        *lane = or_abort(calloc(1, sizeof(**lane)));
        (*lane)->principal = job->principal;
        TAILQ_INIT(&(*lane)->jobs);
        TAILQ_INSERT_TAIL(&queue->lanes[kind], *lane, link);
    }
    TAILQ_INSERT_TAIL(&(*lane)->jobs, job, link);
}

static void close_if_empty(struct job_queue *queue, unsigned kind, struct lane *lane)
{
    if (!TAILQ_EMPTY(&lane->jobs))
        return;
    usage_of(queue, lane->principal)->lanes[kind] = NULL;
    TAILQ_REMOVE(&queue->lanes[kind], lane, link);
    free(lane);
}

/* The lane whose principal has used the least time, or the oldest of equals. NULL if none. */
static struct lane *least_served(struct job_queue *queue, unsigned kind, int64_t now)
{
    struct lane *lane, *best = NULL;
    double least = INFINITY;

    TAILQ_FOREACH (lane, &queue->lanes[kind], link) {
        double use = recent_use(usage_of(queue, lane->principal), now);

        if (use < least) {
            least = use;
            best = lane;
        }
    }
    return best;
}

struct job *job_queue_take(struct job_queue *queue, int64_t now)
{
    for (unsigned step = 1; step <= KINDS; step++) {
        unsigned kind = (queue->last_kind + step) % KINDS;

        if (queue->running[kind] >= queue->kind_limit)
            continue;

        struct lane *lane = least_served(queue, kind, now);
        if (!lane)
            continue;

        struct job *job = TAILQ_FIRST(&lane->jobs);
        assert(job && kind_of(job) == kind);
        TAILQ_REMOVE(&lane->jobs, job, link);
        close_if_empty(queue, kind, lane);
        charge(usage_of(queue, job->principal), START_CHARGE, now);
        queue->running[kind]++;
        queue->last_kind = kind;
        return job;
    }
    return NULL;
}

void job_queue_finish(struct job_queue *queue, const struct job *job, int64_t micros, int64_t now)
{
    assert(queue->running[kind_of(job)] > 0); /* or the job has changed its kind while it ran */
    queue->running[kind_of(job)]--;
    charge(usage_of(queue, job->principal), micros, now);
}

static void remove_cancelled(struct lane *lane, struct jobs *removed)
{
    for (struct job *job = TAILQ_FIRST(&lane->jobs), *next; job; job = next) {
        next = TAILQ_NEXT(job, link);
        if (activity_is_cancelled(job->latch->activity)) {
            TAILQ_REMOVE(&lane->jobs, job, link);
            TAILQ_INSERT_TAIL(removed, job, link);
        }
    }
}

void job_queue_remove_cancelled(struct job_queue *queue, struct jobs *removed)
{
    for (unsigned kind = 0; kind < KINDS; kind++) {
        for (struct lane *lane = TAILQ_FIRST(&queue->lanes[kind]), *next; lane; lane = next) {
            next = TAILQ_NEXT(lane, link);
            remove_cancelled(lane, removed);
            close_if_empty(queue, kind, lane);
        }
    }
}
