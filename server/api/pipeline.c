#include "api/pipeline.h"

#include <event2/http.h>
#include <stdlib.h>
#include <string.h>

#include "access/principals.h"
#include "api/handlers.h"
#include "api/routes.h"
#include "base/log.h"
#include "http/problem.h"

#define ACT_AS "Tarn-Act-As"

enum { MAX_ATTEMPTS = 10, MAX_KEY_BYTES = 255 };

struct pipeline {
    struct request req;
    struct error error;
    int64_t started_at;
};

static bool authenticate(struct request *req, struct error *err)
{
    const char *token = request_token(req);

    if (!token)
        return fail(err, ERR_UNAUTHENTICATED, "send the header \"Authorization: Bearer TOKEN\"");
    return caller_authenticate(&req->caller, req->services->oidc, token, err);
}

static bool act_as(struct request *req, struct error *err)
{
    const char *header = exchange_header(req->exchange, ACT_AS);
    size_t size;

    if (!header)
        return true;
    if (req->route->manages)
        return fail(err, ERR_FORBIDDEN, "access is managed only in one's own name");

    char *name = or_abort(evhttp_uridecode(header, false, &size));
    arena_defer(req->arena, free, name);
    return principals_act_as(&req->caller, strlen(name) == size ? name : "", req->route->previews,
                             err);
}

static bool read_key(struct request *req, struct error *err)
{
    struct exchange *exchange = req->exchange;
    const char *key = exchange_header(exchange, "Idempotency-Key");

    if (!key || req->key.is_set)
        return true;
    if (!*key || strlen(key) > MAX_KEY_BYTES)
        return fail(err, ERR_INVALID_REQUEST, "an Idempotency-Key is 1 to %d bytes long",
                    MAX_KEY_BYTES);
    req->key = idempotency_of(req->arena, req->caller.principal->id, key, exchange->method,
                              exchange->target, exchange_body(exchange));
    return true;
}

static bool run_change(struct request *req, struct error *err)
{
    struct db *db = &req->caller.db;

    if (!read_key(req, err) || !db_begin(db, err) || !idempotency_lock(db, &req->key, err) ||
        !request_recall(req, err))
        return false;
    return req->reply ||
           (req->route->handle(req, err) && idempotency_record(db, &req->key, req->reply, err) &&
            api_audit_change(req, err) && db_commit(db, err));
}

/* An optimistic attempt skips the key's look-up too: the committer refuses a key that is taken. */
static bool run_append(struct request *req, struct error *err)
{
    if (!read_key(req, err) || (!req->caller.optimistic && !request_recall(req, err)))
        return false;
    return req->reply || req->route->handle(req, err);
}

static bool attempt(struct request *req, struct error *err)
{
    enum route_kind kind = req->route->kind;
    const char *encoding = exchange_header(req->exchange, "Content-Encoding");

    if (encoding && strcasecmp(encoding, "identity") != 0)
        return fail(err, ERR_INVALID_REQUEST,
                    "a body cannot have a Content-Encoding; send it as it is");
    if (kind != ROUTE_PUBLIC &&
        !vault_read(req->services->vault, &req->caller.db, &req->caller.secrets, err))
        return false;
    if (kind != ROUTE_PUBLIC && kind != ROUTE_SIGNED &&
        (!authenticate(req, err) || !act_as(req, err)))
        return false;
    if (kind == ROUTE_CHANGE)
        return run_change(req, err);
    if (kind == ROUTE_APPEND)
        return run_append(req, err);
    return (kind != ROUTE_QUEUE || read_key(req, err)) && req->route->handle(req, err);
}

static bool begin(struct request *req, struct error *err)
{
    if (!route_find(req, err))
        return false;
    /* The committer checks the principal again, but not whoever acts as it. */
    req->caller.optimistic =
        req->route->kind == ROUTE_APPEND && !exchange_header(req->exchange, ACT_AS);
    req->caller.recent = req->caller.optimistic ? &req->services->recent : NULL;
    return attempt(req, err);
}

/* Nothing has been changed by an attempt that is repeated. */
static bool should_repeat(struct pipeline *pipeline)
{
    enum error_code code = pipeline->error.code;

    if (pipeline->req.caller.optimistic)
        return code != ERR_COMMIT_UNKNOWN && code != ERR_BUSY && code != ERR_UNAVAILABLE;
    return code == ERR_STALE && ++pipeline->req.attempts < MAX_ATTEMPTS;
}

static bool render(struct request *req, struct error *err)
{
    struct buf body = {.arena = req->arena};

    if (!req->reply)
        return true; /* the handler has written something other than a tree of JSON */
    if (req->route->finish && !req->route->finish(req, err))
        return false;
    buf_json(&body, req->reply);
    buf_byte(&body, '\n');
    exchange_reply(req->exchange, req->route->creates ? HTTP_STATUS_CREATED : HTTP_STATUS_OK,
                   "application/json", buf_bytes(&body));
    return true;
}

/* The route's pattern stands for the path, which may hold a signed URL. */
static void report(const struct pipeline *pipeline)
{
    const struct request *req = &pipeline->req;
    const struct error *err = &pipeline->error;
    int64_t micros = clock_monotonic() - pipeline->started_at;
    int status = req->exchange->status;
    bool our_fault = status >= HTTP_STATUS_FIRST_SERVER_ERROR;

    api_audit_request(req, err->code);
    api_count_request(req->route, status, micros);
    log_event(our_fault ? LOG_ERROR : LOG_INFO, "request",
              log_text("method", req->exchange->method),
              log_text("route", req->route ? req->route->path : NULL),
              log_text("table", request_param(req, "table")),
              log_text("principal", req->caller.principal ? req->caller.principal->name : NULL),
              log_text("actor", req->caller.actor ? req->caller.actor->name : NULL),
              log_number("status", status), log_number("micros", micros),
              log_text("code", err->code ? problem_code(err->code) : NULL),
              log_text("cause", our_fault ? err->detail : NULL));
}

static void finish(struct pipeline *pipeline)
{
    struct request *req = &pipeline->req;
    bool is_sharing = bytes_start_with(bytes_of_text(req->exchange->target), SHARING_PATH "/");
    struct error ignored;

    if (req->cleanup)
        req->cleanup(req, &ignored);
    if (pipeline->error.code || !render(req, &pipeline->error))
        (is_sharing ? exchange_reply_sharing_error : exchange_reply_problem)(req->exchange,
                                                                             &pipeline->error);
    db_release(&req->caller.db);
    exchange_add_header(req->exchange, "Cache-Control", "no-store");
    report(pipeline);
    http_respond(req->exchange);
}

/* Runs a request's steps on the task pool. Between two steps it holds no thread or connection. */
static void run(void *argument)
{
    struct pipeline *pipeline = argument;
    struct request *req = &pipeline->req;

    for (;;) {
        if (pipeline->error.code && should_repeat(pipeline)) {
            pipeline->error.code = ERR_NONE;
            req->caller.optimistic = false;
            req->reply = NULL;
            request_then(req, attempt, NULL);
        }
        if (pipeline->error.code || !req->next)
            break;

        const struct task_pool *here = req->latch.pool;
        handler *step = req->next;
        req->next = NULL;
        if (step(req, &pipeline->error))
            pipeline->error.code = ERR_NONE;
        else if (!pipeline->error.code)
            error_set(&pipeline->error, ERR_INTERNAL, "a step failed without a cause");
        db_release(&req->caller.db);
        /* Even after a failure: the work that was handed out still uses the request's memory. */
        if (latch_park(&req->latch))
            return;
        if (req->latch.pool != here) {
            task_pool_submit(req->latch.pool, &req->latch.resume);
            return;
        }
    }
    finish(pipeline);
}

/* Who is asking is not known yet, so requests take turns by their tokens. */
static uint32_t owner_of(const struct exchange *exchange)
{
    const char *token = exchange_header(exchange, "Authorization");
    uint32_t hash = 0;

    for (; token && *token; token++)
        hash = hash * 31 + (uint8_t)*token;
    return hash;
}

void pipeline_accept(struct exchange *exchange, void *argument)
{
    const struct services *services = argument;
    struct arena *arena = exchange->arena;
    struct pipeline *pipeline = ARENA_NEW(arena, struct pipeline);

    pipeline->started_at = clock_monotonic();
    pipeline->req = (struct request){
        arena,
        services,
        exchange,
        .caller = {arena, {services->database, arena}, services->catalog},
        .latch = {services->tasks, {run, pipeline, owner_of(exchange)}},
        .next = begin,
    };
    task_pool_submit(services->tasks, &pipeline->req.latch.resume);
}

void pipeline_drain(void *argument)
{
    const struct services *services = argument;

    watcher_drain(services->versions);
    watcher_drain(services->writer.leases);
}
