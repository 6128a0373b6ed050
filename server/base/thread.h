/* Small helpers over POSIX threads. */
#ifndef TARN_BASE_THREAD_H
#define TARN_BASE_THREAD_H

#include <pthread.h>
#include <stdint.h>

/* Starts a named thread. Aborts if it cannot be made. */
pthread_t thread_start(const char *name, void *(*run)(void *), void *argument);

/* `until` is on the monotonic clock. It may return early, as any wait on a condition may. */
void condition_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t until);

#endif
