/* What the daemon says of itself. None of it names a table or a principal, so none needs a token.
 */
#include "api/handlers.h"

#include <inttypes.h>

#include "api/routes.h"
#include "base/metrics.h"

EMBED_TEXT(openapi_yaml, "proto/openapi.yaml");

enum { STATUS_CLASSES = 6 };

static struct {
    _Atomic uint64_t by_class[STATUS_CLASSES];
    struct histogram durations;
} requests[ROUTE_NUMBERS];

void api_count_request(const struct route *route, int status, int64_t micros)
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

static void render_requests(struct buf *out)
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

bool api_metrics(struct request *req, struct error *err)
{
    struct buf out = {.arena = req->arena};

    (void)err;
    render_requests(&out);
    counters_render(&out);
    gauge_render("tarn_buffered_bytes", "Requests, their parsed JSON, and replies.",
                 budget_used(req->services->budget), &out);
    gauge_render("tarn_stats_cache_bytes", "Statistics segments in memory.",
                 cache_size(req->services->backend.segments), &out);
    gauge_render("tarn_store_owned", "Whether this database may delete objects.",
                 scheduler_owns_store(req->services->scheduler), &out);
    exchange_reply(req->exchange, HTTP_STATUS_OK, "text/plain; version=0.0.4", buf_bytes(&out));
    return true;
}

bool api_health(struct request *req, struct error *err)
{
    (void)err;
    return reply_json(req, json_pack("{s:s}", "status", "ok"));
}

bool api_ready(struct request *req, struct error *err)
{
    return db_ping(&req->caller.db, err) && api_health(req, err);
}

bool api_openapi(struct request *req, struct error *err)
{
    (void)err;
    exchange_reply(req->exchange, HTTP_STATUS_OK, "application/yaml", bytes_of_text(openapi_yaml));
    return true;
}
