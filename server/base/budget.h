/*
 * The memory that requests may hold together. Safe on any thread.
 *
 * Bytes that exist already, such as a body, are *charged*. Bytes that a request is about to need
 * are *reserved*, and it waits until there is room. Reservations get half of the budget, and one
 * owner's half of that. A reservation larger than its share is granted once it is alone in it.
 */
#ifndef TARN_BASE_BUDGET_H
#define TARN_BASE_BUDGET_H

#include <sys/types.h>

#include "base/tasks.h"

struct budget;

struct budget *budget_new(struct arena *arena, size_t limit);
size_t budget_limit(const struct budget *budget);
size_t budget_used(const struct budget *budget);

/* Negative gives bytes back. */
void budget_charge(struct budget *budget, ssize_t bytes);
/*
 * The bytes are the request's until `arena` is freed. The latch resumes once they are, or once the
 * request has been cancelled.
 */
void budget_reserve(struct budget *budget, struct arena *arena, int32_t owner, size_t bytes,
                    struct latch *latch);

#endif
