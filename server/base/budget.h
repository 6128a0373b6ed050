/*
 * The memory that requests may hold together. Safe on any thread.
 *
 * Bytes that exist already, such as a body, are *charged*. A charge never waits, so the bytes in
 * use may pass the limit; it is for the caller to refuse more work then.
 *
 * Bytes that a request is about to need are *reserved*, and the request waits until there is room.
 * All reservations together get half of the limit, and those of one owner get a quarter. One that
 * is larger than such a share is granted when no other is using that share, so every wait can end.
 */
#ifndef TARN_BASE_BUDGET_H
#define TARN_BASE_BUDGET_H

#include <sys/types.h>

#include "base/tasks.h"

struct budget;

struct budget *budget_new(struct arena *arena, size_t limit);
size_t budget_limit(const struct budget *budget);
/* The bytes that are charged or reserved. */
size_t budget_used(const struct budget *budget);

/* A negative number gives back bytes that were charged. */
void budget_charge(struct budget *budget, ssize_t bytes);
/*
 * Reserves bytes until `arena` is freed. The latch resumes once they are granted, or without them
 * once the request has been cancelled. The request must have resumed before `arena` is freed.
 */
void budget_reserve(struct budget *budget, struct arena *arena, int32_t owner, size_t bytes,
                    struct latch *latch);

#endif
