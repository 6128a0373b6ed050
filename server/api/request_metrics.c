#include "api/request_metrics.h"

#include <inttypes.h>
#include <stdatomic.h>

#include "api/routes.h"
#include "base/metrics.h"

enum { STATUS_CLASSES = 6 };

static struct {
    _Atomic uint64_t by_class[STATUS_CLASSES];
    struct histogram durations;
} requests[ROUTE_NUMBERS];

void request_metrics_count(const struct route *route, int status, int64_t micros)
{
    atomic_fetch_add_explicit(&requests[route_number(route)].by_class[status / 100], 1,
                              memory_order_relaxed);
    histogram_observe(&requests[route_number(route)].durations, micros);
}

static const char *labels_of(struct arena *arena, size_t number)
{
    const struct route *route = route_by_number(number);

    return arena_printf(arena, "method=\"%s\",route=\"%s\"", route ? route->method : "",
                        route ? route->path : "");
}

void request_metrics_render(struct buf *out)
{
    metric_describe("tarn_requests_total", "counter", "Requests answered.", out);
    for (size_t route = 0; route < ROUTE_NUMBERS; route++) {
        for (int digit = 0; digit < STATUS_CLASSES; digit++) {
            uint64_t count = atomic_load(&requests[route].by_class[digit]);

            if (count)
                buf_printf(out, "tarn_requests_total{%s,status=\"%dxx\"} %" PRIu64 "\n",
                           labels_of(out->arena, route), digit, count);
        }
    }
    metric_describe("tarn_request_seconds", "histogram", "From a whole request to its reply.", out);
    for (size_t route = 0; route < ROUTE_NUMBERS; route++)
        histogram_render(&requests[route].durations, "tarn_request_seconds",
                         labels_of(out->arena, route), out);
}
