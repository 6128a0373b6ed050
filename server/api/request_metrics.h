/* Counts and times requests by route. Safe on any thread. */
#ifndef TARN_API_REQUEST_METRICS_H
#define TARN_API_REQUEST_METRICS_H

#include "api/route.h"
#include "base/bytes.h"

/* `route` is NULL if none matched. */
void request_metrics_count(const struct route *route, int status, int64_t micros);
void request_metrics_render(struct buf *out);

#endif
