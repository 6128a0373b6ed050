#include "base/ticker.h"

#include <signal.h>

#include "base/clock.h"
#include "base/thread.h"

struct ticker {
    tick_handler *handle;
    void *argument;
    struct arena *scratch;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    atomic_bool is_stopping;
};

static void sleep_unless_stopping(struct ticker *ticker, int64_t micros)
{
    int64_t until = clock_monotonic() + micros;

    pthread_mutex_lock(&ticker->lock);
    while (!ticker->is_stopping && clock_monotonic() < until)
        condition_wait_until(&ticker->changed, &ticker->lock, until);
    pthread_mutex_unlock(&ticker->lock);
}

static void *run(void *argument)
{
    struct ticker *ticker = argument;
    const struct tick tick = {ticker->argument, ticker->scratch, &ticker->is_stopping};

    while (!ticker->is_stopping) {
        int64_t micros = ticker->handle(&tick);

        arena_reset(tick.scratch);
        sleep_unless_stopping(ticker, micros);
    }
    return NULL;
}

static void stop(void *object)
{
    struct ticker *ticker = object;

    pthread_mutex_lock(&ticker->lock);
    ticker->is_stopping = true;
    pthread_cond_signal(&ticker->changed);
    pthread_mutex_unlock(&ticker->lock);
    pthread_join(ticker->thread, NULL);
}

void ticker_start(struct arena *arena, const char *name, tick_handler *handle, void *argument)
{
    struct ticker *ticker = ARENA_NEW(arena, struct ticker);
    sigset_t all, before;

    *ticker = (struct ticker){handle, argument, arena_child(arena)};
    pthread_mutex_init(&ticker->lock, NULL);
    pthread_cond_init(&ticker->changed, NULL);
    sigfillset(&all); /* a new thread inherits its maker's mask */
    pthread_sigmask(SIG_SETMASK, &all, &before);
    ticker->thread = thread_start(name, run, ticker);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    arena_defer(arena, stop, ticker);
}
