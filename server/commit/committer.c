/*
 * A *lane* is a thread that takes a *batch* of commits from a queue and writes it. Every commit
 * starts in the fast queue, whose one lane takes whatever is there and does not wait for more. A
 * commit whose table stays locked moves to the slow queue, whose lanes do wait for locks. So a
 * blocked table holds up no other. These hold:
 *
 * - A submitted commit is in one queue or in one lane's batch, until exactly one latch_done.
 * - A commit is retried only after ERR_BUSY, which says that it has not been made. One whose
 * outcome is in doubt ends with ERR_COMMIT_UNKNOWN.
 * - The commits of a slow batch all have the same tables.
 * - When a batch fails for a cause that one commit may have brought, each is retried alone.
 * - Every commit has a table, so a batch has no more commits than BATCH_TABLES.
 */
#include "commit/committer.h"

#include <assert.h>

#include "base/clock.h"
#include "base/metrics.h"
#include "commit/batch.h"

/* How long a commit is retried while its tables are locked. */
#define RETRY_TIME (20 * SECOND)
#define BATCH_INLINE_BYTES (16 * MIB)

/* PostgreSQL's default settings hold about 10,000 advisory locks, for all lanes of all daemons. */
enum { SLOW_LANES = 3, BATCH_TABLES = 512, BATCH_FILES = 20000 };

struct queue {
    struct committer *committer;
    bool is_slow;
    pthread_cond_t changed;
    TAILQ_HEAD(, commit) commits;
};

struct committer {
    struct db_pool *database;
    pthread_mutex_t lock; /* over both queues and `is_stopping` */
    struct queue fast, slow;
    bool is_stopping;
    pthread_t lanes[1 + SLOW_LANES];
};

struct batch {
    struct commit *commits[BATCH_TABLES];
    size_t count;
    size_t tables, files, inline_bytes; /* the sums over its commits */
};

static void enqueue(struct queue *queue, struct commit *commit)
{
    pthread_mutex_lock(&queue->committer->lock);
    TAILQ_INSERT_TAIL(&queue->commits, commit, link);
    pthread_mutex_unlock(&queue->committer->lock);
    pthread_cond_signal(&queue->changed);
}

static bool same_tables(const struct commit *a, const struct commit *b)
{
    for (size_t i = 0; i < MIN(a->count, b->count); i++)
        if (a->changes[i].table->lineage.id != b->changes[i].table->lineage.id)
            return false;
    return a->count == b->count;
}

/* A slow batch waits as one, so it takes only commits that wait for the same thing. */
static bool may_join(const struct queue *queue, const struct batch *batch,
                     const struct commit *commit)
{
    if (batch->count == 0 || !queue->is_slow)
        return true;
    return !commit->goes_alone && !batch->commits[0]->goes_alone &&
           same_tables(batch->commits[0], commit);
}

static bool has_room(const struct batch *batch)
{
    return batch->tables < BATCH_TABLES && batch->files < BATCH_FILES &&
           batch->inline_bytes < BATCH_INLINE_BYTES;
}

static void add_to_batch(struct batch *batch, struct commit *commit)
{
    assert(batch->count < COUNT_OF(batch->commits));
    batch->commits[batch->count++] = commit;
    batch->tables += commit->count;
    batch->files += commit->file_count;
    for (size_t i = 0; i < commit->count; i++)
        batch->inline_bytes += (size_t)commit->changes[i].inline_bytes;
}

/* Waits for a commit. False when the committer is stopping and nothing is left. */
static bool take_batch(struct queue *queue, struct batch *batch)
{
    struct committer *committer = queue->committer;

    batch->count = batch->tables = batch->files = batch->inline_bytes = 0;
    pthread_mutex_lock(&committer->lock);
    while (TAILQ_EMPTY(&queue->commits) && !committer->is_stopping)
        pthread_cond_wait(&queue->changed, &committer->lock);
    for (struct commit *commit = TAILQ_FIRST(&queue->commits), *next; commit && has_room(batch);
         commit = next) {
        next = TAILQ_NEXT(commit, link);
        if (may_join(queue, batch, commit)) {
            TAILQ_REMOVE(&queue->commits, commit, link);
            add_to_batch(batch, commit);
        }
    }
    pthread_mutex_unlock(&committer->lock);
    return batch->count > 0;
}

/* Whether one commit may have brought this failure on its whole batch. */
static bool may_be_one_commits_fault(enum error_code code, bool waited)
{
    if (code == ERR_UNAVAILABLE || code == ERR_COMMIT_UNKNOWN)
        return false;
    return !(waited && code == ERR_BUSY); /* they all waited for the same tables */
}

static void write_batch(const struct queue *queue, struct db *db, struct arena *scratch,
                        struct batch *batch)
{
    struct error err;
    bool connected = db_connect(db, &err);

    if (connected && batch_write(db, scratch, batch->commits, batch->count, queue->is_slow, &err))
        return;
    if (connected)
        db_doubt_commit(db, &err);
    for (size_t i = 0; i < batch->count; i++) {
        struct commit *commit = batch->commits[i];

        commit->error = err;
        if (batch->count > 1 && may_be_one_commits_fault(err.code, queue->is_slow)) {
            commit->goes_alone = true;
            error_set(&commit->error, ERR_BUSY, "the commit found no turn; try again");
        }
    }
}

/* A commit that found its table locked has not been made, so it can still be cancelled. */
static bool should_retry(struct commit *commit)
{
    if (commit->error.code != ERR_BUSY || clock_monotonic() >= commit->deadline)
        return false;
    return activity_check_commit(commit->latch->activity, commit->key.is_set, &commit->error);
}

static void retry_or_finish(struct committer *committer, struct commit *commit)
{
    if (should_retry(commit)) {
        counter_add(COUNTER_COMMIT_LOCK_WAITS, 1);
        enqueue(&committer->slow, commit);
    } else {
        db_pool_witness(committer->database, commit->error.code ? 0 : commit->version);
        latch_done(commit->latch);
    }
}

static void *run_lane(void *argument)
{
    struct queue *queue = argument;
    struct db db = {queue->committer->database};
    struct arena *scratch = arena_new();
    struct batch batch;

    while (take_batch(queue, &batch)) {
        write_batch(queue, &db, scratch, &batch);
        db_release(&db);
        for (size_t i = 0; i < batch.count; i++)
            retry_or_finish(queue->committer, batch.commits[i]);
        arena_reset(scratch);
    }
    arena_free(scratch);
    return NULL;
}

static void stop(void *object)
{
    struct committer *committer = object;

    pthread_mutex_lock(&committer->lock);
    committer->is_stopping = true;
    pthread_cond_broadcast(&committer->fast.changed);
    pthread_cond_broadcast(&committer->slow.changed);
    pthread_mutex_unlock(&committer->lock);
    for (size_t i = 0; i < COUNT_OF(committer->lanes); i++)
        pthread_join(committer->lanes[i], NULL);
}

static void queue_init(struct queue *queue, struct committer *committer, bool is_slow)
{
    *queue = (struct queue){committer, is_slow};
    pthread_cond_init(&queue->changed, NULL);
    TAILQ_INIT(&queue->commits);
}

struct committer *committer_new(struct arena *arena, struct db_pool *database)
{
    struct committer *committer = ARENA_NEW(arena, struct committer);

    committer->database = database;
    pthread_mutex_init(&committer->lock, NULL);
    queue_init(&committer->fast, committer, false);
    queue_init(&committer->slow, committer, true);
    for (size_t i = 0; i < COUNT_OF(committer->lanes); i++)
        committer->lanes[i] =
            thread_start("tarn-commit", run_lane, i ? &committer->slow : &committer->fast);
    arena_defer(arena, stop, committer);
    return committer;
}

void committer_submit(struct committer *committer, struct commit *commit, struct latch *latch)
{
    assert(commit->count > 0 && commit->count <= COMMIT_MAX_TABLES);
    assert(!commit->latch); /* it is submitted once */
    commit->latch = latch;
    commit->deadline = clock_monotonic() + RETRY_TIME;
    latch_add(latch, ACTIVITY_AWAITS_COMMIT);
    enqueue(&committer->fast, commit);
}
