#include "rows/worker_csv_ahead.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/files.h"

/* Enough to keep the thread busy while a row group is written. */
#define QUEUE_BYTES (96 * MIB)
enum { QUEUE_CHUNKS = 64 };

#define RELEASE_BYTES (16 * MIB)

struct chunk_queue {
    struct csv_splitter *splitter;
    const struct csv_job *job; /* the one that opened the file */
    struct bytes file;
    size_t released;          /* the bytes of the mapped file that have been given back */
    struct csv_chunk *in_use; /* the one that was taken last, or NULL */
    pthread_t thread;

    pthread_mutex_t lock;
    pthread_cond_t has_changed; /* only one of the two threads waits at a time */
    struct csv_chunk *chunks[QUEUE_CHUNKS];
    size_t added, taken, bytes;
    bool is_over; /* the file has ended, or nobody wants the rest */
};

static size_t memory_of(const struct csv_chunk *chunk)
{
    return (size_t)(chunk->end - chunk->start) + arena_size(chunk->arena);
}

/* Adds the chunk, and waits until there is room for another. False if none is to come. */
static bool add(void *object, struct csv_chunk *chunk)
{
    struct chunk_queue *queue = object;

    pthread_mutex_lock(&queue->lock);
    queue->chunks[queue->added++ % QUEUE_CHUNKS] = chunk;
    queue->bytes += memory_of(chunk);
    queue->is_over |= chunk->is_last;
    pthread_cond_signal(&queue->has_changed);
    while (!queue->is_over &&
           (queue->added - queue->taken == QUEUE_CHUNKS || queue->bytes >= QUEUE_BYTES))
        pthread_cond_wait(&queue->has_changed, &queue->lock);

    bool goes_on = !queue->is_over;
    pthread_mutex_unlock(&queue->lock);
    return goes_on;
}

static void *read_all(void *object)
{
    struct chunk_queue *queue = object;
    struct arena *arena = arena_new();
    struct csv_reader *reader = csv_reader_new(arena, queue->job, queue->file,
                                               (struct csv_sink){add, queue, duckdb_vector_size()});

    csv_reader_end(reader, !csv_split(queue->splitter, queue->job, queue->file.size, reader));
    arena_free(arena);
    return NULL;
}

static void stop(void *object)
{
    struct chunk_queue *queue = object;

    pthread_mutex_lock(&queue->lock);
    queue->is_over = true;
    pthread_cond_signal(&queue->has_changed);
    pthread_mutex_unlock(&queue->lock);
    pthread_join(queue->thread, NULL);
    if (queue->in_use)
        arena_free(queue->in_use->arena);
    while (queue->taken < queue->added)
        arena_free(queue->chunks[queue->taken++ % QUEUE_CHUNKS]->arena);
}

struct chunk_queue *chunk_queue_start(struct arena *arena, struct csv_splitter *splitter,
                                      const struct csv_job *job)
{
    struct chunk_queue *queue = ARENA_NEW(arena, struct chunk_queue);

    *queue = (struct chunk_queue){splitter, arena_copy(arena, job, sizeof(*job)),
                                  .lock = PTHREAD_MUTEX_INITIALIZER,
                                  .has_changed = PTHREAD_COND_INITIALIZER};
    if (!file_map(arena, job->file, &queue->file, &(struct error){0}))
        return NULL;
    if (pthread_create(&queue->thread, NULL, read_all, queue) != 0)
        abort();
    arena_defer(arena, stop, queue);
    return queue;
}

/* Mapped pages count as the worker's memory too. */
static void release(struct chunk_queue *queue, struct csv_chunk *chunk)
{
    for (; queue->released + RELEASE_BYTES <= (size_t)chunk->end; queue->released += RELEASE_BYTES)
        madvise((void *)(queue->file.data + queue->released), RELEASE_BYTES, MADV_DONTNEED);
    arena_free(chunk->arena);
}

struct csv_chunk *chunk_queue_take(struct chunk_queue *queue)
{
    if (queue->in_use)
        release(queue, queue->in_use);
    pthread_mutex_lock(&queue->lock);
    while (queue->taken == queue->added)
        pthread_cond_wait(&queue->has_changed, &queue->lock);
    queue->in_use = queue->chunks[queue->taken++ % QUEUE_CHUNKS];
    queue->bytes -= memory_of(queue->in_use);
    pthread_cond_signal(&queue->has_changed);
    pthread_mutex_unlock(&queue->lock);
    return queue->in_use;
}
