/* An hourly allowance for each principal, which refills steadily. Safe on any thread. */
#ifndef TARN_BASE_QUOTA_H
#define TARN_BASE_QUOTA_H

#include "base/arena.h"
#include "base/error.h"

struct quota;

/* `what` is like "worker time". */
struct quota *quota_new(struct arena *arena, const char *what, int64_t per_hour);
/* ERR_RATE_LIMITED if nothing is left. Work is charged afterwards, so it can overdraw. */
MUST_USE bool quota_check(struct quota *quota, int32_t principal, struct error *err);
void quota_charge(struct quota *quota, int32_t principal, int64_t amount);

#endif
