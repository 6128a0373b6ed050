#include "api/pipeline.h"

#include <string.h>

#include "api/admission.h"
#include "api/handlers.h"
#include "api/routes.h"
#include "base/log.h"
#include "http/problem.h"
#include "http/server.h"

enum { MAX_KEY_BYTES = 255 };

struct pipeline {
    struct request req;
    struct error error;
};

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
            api_audit_change(req, err) &&
            activity_check_commit(req->latch.activity, req->key.is_set, err) && db_commit(db, err));
}

/* An optimistic attempt skips the key's look-up too: the committer refuses a key that is taken. */
static bool run_append(struct request *req, struct error *err)
{
    if (!read_key(req, err) || (!req->caller.optimistic && !request_recall(req, err)))
        return false;
    return req->reply || req->route->handle(req, err);
}

bool request_attempt(struct request *req, struct error *err)
{
    enum route_kind kind = req->route->kind;

    /* The committer checks the principal again, but not whoever acts as it. */
    if (kind == ROUTE_APPEND && !req->caller.recent &&
        !exchange_header(req->exchange, ACT_AS_HEADER)) {
        req->caller.recent = &req->services->recent;
        req->caller.optimistic = true;
    }
    req->reply = NULL;
    if (!request_authenticate(req, err))
        return false;
    if (kind == ROUTE_CHANGE)
        return run_change(req, err);
    if (kind == ROUTE_APPEND)
        return run_append(req, err);
    return (kind != ROUTE_QUEUE || read_key(req, err)) && req->route->handle(req, err);
}

/* Nothing has been changed by an attempt that is repeated. */
static bool should_repeat(struct request *req, enum error_code code)
{
    if (code == ERR_CANCELLED || code == ERR_DEADLINE)
        return false;
    if (req->caller.optimistic)
        return code != ERR_COMMIT_UNKNOWN && code != ERR_BUSY && code != ERR_UNAVAILABLE;
    /* A lost race gets here if no lease would help, as when it was lost to a change of access. */
    return (code == ERR_STALE || code == ERR_LOST_RACE) && ++req->attempts < REQUEST_MAX_ATTEMPTS;
}

static void start_over(struct request *req)
{
    req->caller.optimistic = false;
    request_then(req, request_attempt, NULL);
}

/*
 * Before each step: is the caller still there, and still allowed? The step after a wait for a
 * worker goes on with what it had opened, so that is confirmed. Other waits end in a new attempt.
 */
static bool may_go_on(struct request *req, struct error *err)
{
    enum activity_state awaited = req->latch.awaited;

    req->latch.awaited = ACTIVITY_RUNNING;
    if (awaited == ACTIVITY_AWAITS_COMMIT)
        return true; /* it may have landed, and that must be reported */
    if (!activity_check(req->latch.activity, err))
        return false;
    if (awaited != ACTIVITY_AWAITS_WORKER)
        return true;
    if (!request_confirm_caller(req, err))
        return false;
    if (access_confirm_opened(&req->caller, err))
        return true;
    if (err->code != ERR_STALE)
        return false;
    start_over(req); /* not counted: a long plan may see many changes, and keeps its extracts */
    return true;
}

/* Leaves ERR_NONE and the next step, or ERR_NONE and a reply, or the error to reply with. */
static void take_step(struct request *req, struct error *err)
{
    bool ok = may_go_on(req, err);
    handler *step = req->next;

    req->next = NULL;
    err->code = ok ? ERR_NONE : err->code;
    if (ok && step(req, err))
        err->code = ERR_NONE;
    else if (!err->code)
        error_set(err, ERR_INTERNAL, "a step failed without a cause");
    if (err->code && should_repeat(req, err->code)) {
        err->code = ERR_NONE;
        start_over(req);
    }
    db_release(&req->caller.db);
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
    int64_t micros = clock_monotonic() - req->entry.started_at;
    int status = req->exchange->status;
    bool our_fault = status >= HTTP_STATUS_INTERNAL_SERVER_ERROR;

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

/* A lease that cannot be given up lapses soon. */
static void leave_queue(struct request *req)
{
    struct error err;

    if (!request_drop_lease(req, &err))
        log_event(LOG_WARNING, "lease_not_released", log_text("cause", err.detail));
}

static void finish(struct pipeline *pipeline)
{
    struct request *req = &pipeline->req;
    bool is_sharing = bytes_start_with(bytes_of_text(req->exchange->target), SHARING_PATH "/");

    activity_move(req->latch.activity, ACTIVITY_REPLYING);
    activity_adopt(NULL); /* what is left is done whatever has been cancelled */
    leave_queue(req);
    if (pipeline->error.code || !render(req, &pipeline->error))
        (is_sharing ? exchange_reply_sharing_error : exchange_reply_problem)(req->exchange,
                                                                             &pipeline->error);
    db_release(&req->caller.db);
    exchange_add_header(req->exchange, "Cache-Control", "no-store");
    report(pipeline);
    registry_remove(req->services->registry, &req->entry);
    http_respond(req->exchange);
}

/* Takes steps until the request is over, which is true, or has gone to wait somewhere. */
static bool take_steps(struct request *req, struct error *err)
{
    while (!err->code && req->next) {
        const struct task_pool *here = req->latch.pool;

        take_step(req, err);
        /* Even after a failure: the work that was handed out still uses the request's memory. */
        if (latch_park(&req->latch))
            return false;
        if (req->latch.pool != here) {
            activity_move(req->latch.activity, ACTIVITY_QUEUED);
            task_pool_submit(req->latch.pool, &req->latch.resume);
            return false;
        }
    }
    return true;
}

/* Between two runs a request holds no thread or connection. */
static void run(void *argument)
{
    struct pipeline *pipeline = argument;
    struct request *req = &pipeline->req;

    activity_move(req->latch.activity, ACTIVITY_RUNNING);
    activity_adopt(req->latch.activity);
    if (take_steps(req, &pipeline->error))
        finish(pipeline);
    activity_adopt(NULL);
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

    pipeline->req = (struct request){
        arena,
        services,
        exchange,
        .caller = {arena, {services->database}, services->catalog},
        .latch = {services->tasks, {run, pipeline, owner_of(exchange)}, &exchange->activity},
        .entry = {exchange, clock_monotonic()},
        .next = request_admit,
    };
    registry_add(services->registry, &pipeline->req.entry);
    task_pool_submit(services->tasks, &pipeline->req.latch.resume);
}

void pipeline_drain(void *argument)
{
    const struct services *services = argument;

    watcher_drain(services->versions);
    watcher_drain(services->writer.leases);
}
