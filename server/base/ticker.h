/* A thread that calls a handler at once, and again after each pause. It takes no signals. */
#ifndef TARN_BASE_TICKER_H
#define TARN_BASE_TICKER_H

#include <stdatomic.h>

#include "base/arena.h"

struct tick {
    void *argument;
    struct arena *scratch;          /* reset after each tick */
    const atomic_bool *is_stopping; /* long work should end soon once this is set */
};

/* Gives the pause before the next tick, in microseconds. */
typedef int64_t tick_handler(const struct tick *tick);

/* Freeing `arena` waits for the tick under way, and ends the thread. */
void ticker_start(struct arena *arena, const char *name, tick_handler *handle, void *argument);

#endif
