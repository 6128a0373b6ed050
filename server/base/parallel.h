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
 * The calling thread does steps too. Its helpers come from an allowance that the whole process
 * shares, so under load a call is narrower, but never waits for another. They adopt its activity.
 */
MUST_USE bool parallel_for(size_t count, size_t width, parallel_step *step, void *argument,
                           struct error *err);

#endif
