/* Time, in microseconds. */
#ifndef TARN_BASE_CLOCK_H
#define TARN_BASE_CLOCK_H

#include "base/arena.h"

#define MILLISECOND INT64_C(1000)
#define SECOND (1000 * MILLISECOND)
#define HOUR (3600 * SECOND)
#define DAY_SECONDS INT64_C(86400)

/* Since 1970, in UTC. */
int64_t clock_now(void);
/* For measuring: it never steps back. */
int64_t clock_monotonic(void);
/* RFC 3339. */
const char *clock_format(struct arena *arena, int64_t time);

#endif
