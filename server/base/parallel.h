/* Runs steps that mostly wait, such as calls to a bucket, side by side. Safe on any thread. */
#ifndef TARN_BASE_PARALLEL_H
#define TARN_BASE_PARALLEL_H

#include "base/error.h"

enum { PARALLEL_MAX_WIDTH = 32 };

typedef bool parallel_step(void *argument, size_t index, struct error *err);

/*
 * Runs the step for each index below `count`, up to `width` at once, and returns when none is
 * running. Steps begin in order, and stop beginning once one has failed. The error is that of the
 * lowest index, as it would be in a loop.
 *
 * The calling thread runs steps too. The other threads adopt its activity. Their number is limited
 * for the whole process, so under load a call runs fewer steps at once, but never waits for a
 * thread.
 */
MUST_USE bool parallel_for(size_t count, size_t width, parallel_step *step, void *argument,
                           struct error *err);

#endif
