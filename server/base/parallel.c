#include "base/parallel.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/activity.h"

#define STACK_BYTES MIB

enum { MAX_HELPERS = 96 };

static atomic_int helpers_running;

struct loop {
    parallel_step *step;
    void *argument;
    struct activity *activity;

    pthread_mutex_t lock; /* over the rest */
    size_t next;
    size_t end; /* the count, or else the lowest index that has failed */
    struct error *err;
};

static bool take_index(struct loop *loop, size_t *index)
{
    pthread_mutex_lock(&loop->lock);
    *index = loop->next++;
    bool is_taken = *index < loop->end;
    pthread_mutex_unlock(&loop->lock);
    return is_taken;
}

static void record_failure(struct loop *loop, size_t index, const struct error *err)
{
    pthread_mutex_lock(&loop->lock);
    if (index < loop->end) {
        loop->end = index;
        *loop->err = *err;
    }
    pthread_mutex_unlock(&loop->lock);
}

static void run_steps(struct loop *loop)
{
    struct error err = {0};

    for (size_t index; take_index(loop, &index);)
        if (!loop->step(loop->argument, index, &err))
            record_failure(loop, index, &err);
}

static void *help(void *argument)
{
    struct loop *loop = argument;

    pthread_setname_np(pthread_self(), "tarn-parallel");
    activity_adopt(loop->activity);
    run_steps(loop);
    return NULL;
}

static bool start_helper(struct loop *loop, pthread_t *thread)
{
    pthread_attr_t attributes;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);

    bool is_started = atomic_fetch_add(&helpers_running, 1) < MAX_HELPERS &&
                      pthread_create(thread, &attributes, help, loop) == 0;
    if (!is_started)
        helpers_running--;
    pthread_attr_destroy(&attributes);
    return is_started;
}

bool parallel_for(size_t count, size_t width, parallel_step *step, void *argument,
                  struct error *err)
{
    struct loop loop = {.step = step,
                        .argument = argument,
                        .activity = activity_current(),
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .end = count,
                        .err = err};
    pthread_t helpers[PARALLEL_MAX_WIDTH];
    size_t started = 0;

    width = MIN(MIN(width, count), PARALLEL_MAX_WIDTH);
    while (started + 1 < width && start_helper(&loop, &helpers[started]))
        started++;
    run_steps(&loop);
    for (size_t i = 0; i < started; i++) {
        pthread_join(helpers[i], NULL);
        helpers_running--;
    }
    return loop.end == count;
}
