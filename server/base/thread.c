#include "base/thread.h"

#include "base/clock.h"

pthread_t thread_start(const char *name, void *(*run)(void *), void *argument)
{
    pthread_t thread;

    if (pthread_create(&thread, NULL, run, argument) != 0)
        or_abort(NULL);
    pthread_setname_np(thread, name);
    return thread;
}

void condition_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t until)
{
    pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC,
                           &(struct timespec){until / SECOND, until % SECOND * 1000});
}
