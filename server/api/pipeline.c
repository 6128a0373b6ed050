/*
 * A request is a chain of *steps*. A step is a handler that replies, or fails, or names the next
 * step. A step may also hand work to other threads through the request's latch, or move the latch
 * to another pool. A *run* is the steps that one thread takes in a row, until the request must wait
 * or move. An *attempt* is the steps from request_attempt on. It is *optimistic* if it takes the
 * caller's access from a cache, which is checked later (access/caller.h).
 *
 * These invariants hold:
 *
 * - One thread has the request at a time. Between two runs it holds no thread.
 * - Between two steps it holds no connection, and therefore no transaction.
 * - Before each step the request is checked for cancellation, unless a commit may have landed.
 * - After a wait for a worker, the caller's token and access are confirmed before the step goes on.
 *   A wait for a lock or a long poll ends in a new attempt.
 * - An attempt that is repeated has changed nothing. An optimistic one is repeated after any error
 *   that the cache may have caused.
 * - No attempt is repeated once a part of its reply has been sent. A failure then breaks it off.
 * - A request is finished once, and only when all the work that it handed out is over.
 */
#include "api/pipeline.h"

#include <assert.h>

#include "access/confirm.h"
#include "api/admission.h"
#include "api/attempt.h"
#include "api/audit_events.h"
#include "api/authentication.h"
#include "api/handlers.h"
#include "api/iceberg_errors.h"
#include "api/iceberg_request.h"
#include "api/request_metrics.h"
#include "base/log.h"
#include "entitlements/reader.h"
#include "gateway/replies.h"
#include "http/problem.h"
#include "http/server.h"

struct pipeline {
    struct request req;
    struct entitlement_session entitlements;
    struct error error; /* ERR_NONE, or what the request has failed with */
};

static bool should_repeat(struct request *req, enum error_code code)
{
    if (code == ERR_CANCELLED || code == ERR_DEADLINE || req->exchange->has_sent_part)
        return false;
    if (req->caller.optimistic)
        return code != ERR_COMMIT_UNKNOWN && code != ERR_BUSY && code != ERR_LOCKED &&
               code != ERR_UNAVAILABLE;
    /* A lost race gets here if no lease would help, as when it was lost to a change of access. */
    if (code != ERR_STALE && code != ERR_LOST_RACE)
        return false;
    req->failed_attempts++;
    return req->failed_attempts < MAX_ATTEMPTS;
}

static void start_over(struct request *req)
{
    req->caller.optimistic = false;
    request_then(req, request_attempt);
}

static struct entitlement_session *entitlements_of(struct request *req)
{
    return &CONTAINER_OF(req, struct pipeline, req)->entitlements;
}

static bool start_over_once_loaded(struct request *req, struct error *err)
{
    if (!entitlements_finish_loading(entitlements_of(req), err))
        return false;
    start_over(req);
    return true;
}

/* Has workers read the entitlements for lack of which a step has failed, if any. */
static bool await_entitlements(struct request *req, enum error_code code)
{
    if (code != ERR_UNCONFIRMED || req->exchange->has_sent_part)
        return false;
    return entitlements_start_loading(entitlements_of(req), &req->latch) &&
           request_then(req, start_over_once_loaded);
}

/* Whether the caller is still there and still allowed. A change of access starts it over. */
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
    if (err->code != ERR_STALE || req->exchange->has_sent_part)
        return false;
    start_over(req); /* not counted: a long plan may see many changes, and keeps its extracts */
    return true;
}

static bool call_step(struct request *req, struct error *err)
{
    if (!may_go_on(req, err))
        return false;

    handler *step = req->next;
    req->next = NULL;
    err->code = ERR_NONE;
    if (step(req, err))
        return true;
    if (!err->code)
        error_set(err, ERR_INTERNAL, "a step failed without a cause");
    return false;
}

/* Leaves ERR_NONE and the next step, or ERR_NONE and a reply, or the error to reply with. */
static void take_step(struct request *req, struct error *err)
{
    assert(req->next && !req->caller.db.connection);
    if (call_step(req, err) || await_entitlements(req, err->code)) {
        err->code = ERR_NONE;
    } else if (should_repeat(req, err->code)) {
        err->code = ERR_NONE;
        start_over(req);
    }
    db_release(&req->caller.db);
}

static bool render(struct request *req, struct error *err)
{
    struct buf body = {.arena = req->arena};

    assert(!req->caller.optimistic || req->route->kind == ROUTE_APPEND);
    if (!req->reply)
        return true; /* the handler has written something other than a tree of JSON */
    if (req->route->finish && !req->route->finish(req, err))
        return false;
    err->code = ERR_NONE; /* it may have met an error, and found a way round */
    if (req->route->is_silent) {
        req->exchange->status = HTTP_STATUS_NO_CONTENT;
        return true;
    }
    buf_json(&body, req->reply);
    buf_byte(&body, '\n');
    exchange_reply(req->exchange, req->route->creates ? HTTP_STATUS_CREATED : HTTP_STATUS_OK,
                   "application/json", buf_bytes(&body));
    return true;
}

/* Its 503 is how the daemon asks for no more requests, and is no fault. */
static bool is_probe_while_draining(const struct request *req)
{
    return req->exchange->is_draining && req->route && req->route->handle == api_ready;
}

/* The route's pattern stands for the path, which may hold a signed URL. */
static void report(const struct pipeline *pipeline)
{
    const struct request *req = &pipeline->req;
    const struct error *err = &pipeline->error;
    int64_t micros = clock_monotonic() - req->entry.started_at;
    int status = req->exchange->status;
    bool our_fault = status >= HTTP_STATUS_INTERNAL_SERVER_ERROR && !is_probe_while_draining(req);

    audit_request(req, err->code);
    request_metrics_count(req->route, status, micros);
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

static void render_error(const struct request *req, const struct error *err)
{
    struct exchange *exchange = req->exchange;
    struct bytes target = bytes_of_text(exchange->target);

    if (bytes_start_with(target, SHARING_PATH "/"))
        exchange_reply_sharing_error(exchange, err);
    else if (bytes_start_with(target, GATEWAY_PATH "/"))
        exchange_reply_s3_error(exchange, err);
    else if (bytes_start_with(target, ICEBERG_PATH "/"))
        reply_iceberg_error(req, err);
    else
        exchange_reply_problem(exchange, err);
}

static void finish(struct pipeline *pipeline)
{
    struct request *req = &pipeline->req;

    assert(pipeline->error.code || !req->next);
    activity_move(req->latch.activity, ACTIVITY_REPLYING);
    activity_adopt(NULL); /* what is left is done whatever has been cancelled */
    write_end(&req->write);
    if (pipeline->error.code || !render(req, &pipeline->error))
        render_error(req, &pipeline->error);
    db_release(&req->caller.db);
    reply_add_usual_headers(req);
    report(pipeline);
    registry_remove(req->services->registry, &req->entry);
    http_respond(req->exchange);
}

/* True if the request is over. After false, another thread may have it already. */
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
    const char *session = exchange_header(exchange, "X-Amz-Security-Token");
    const char *token = session ? session : exchange_header(exchange, "Authorization");
    uint32_t hash = 0;

    for (; token && *token; token++)
        hash = hash * 31 + (uint8_t)*token;
    return hash;
}

static bool confirm_caller(struct write_context *context, struct error *err)
{
    return request_confirm_caller(CONTAINER_OF(context, struct request, write), err);
}

void pipeline_accept(struct exchange *exchange, void *argument)
{
    const struct services *services = argument;
    struct arena *arena = exchange->arena;
    struct pipeline *pipeline = ARENA_NEW(arena, struct pipeline);
    struct request *req = &pipeline->req;

    *req = (struct request){
        .arena = arena,
        .services = services,
        .exchange = exchange,
        .caller = {.arena = arena,
                   .db = {services->database},
                   .catalog = services->catalog,
                   .entitlements = &pipeline->entitlements.reader},
        .latch = {services->tasks, {run, pipeline, owner_of(exchange)}, &exchange->activity},
        .entry = {.exchange = exchange, .started_at = clock_monotonic()},
        .next = request_admit,
    };
    entitlement_session_begin(&pipeline->entitlements, arena, &services->backend);
    req->read = (struct read_context){
        .caller = &req->caller,
        .latch = &req->latch,
        .backend = &services->backend,
        .versions = services->versions,
    };
    req->write = (struct write_context){
        .caller = &req->caller,
        .latch = &req->latch,
        .writer = &services->writer,
        .transactions = services->transactions,
        .transaction_slots = services->transaction_slots,
        .failed_attempts = &req->failed_attempts,
        .confirm_caller = confirm_caller,
    };
    registry_add(services->registry, &req->entry);
    task_pool_submit(services->tasks, &req->latch.resume);
}

void pipeline_end_polls(void *argument)
{
    const struct services *services = argument;

    audit_drain(services->audit);
    watcher_drain(services->versions);
}

void pipeline_end_lock_waits(void *argument)
{
    const struct services *services = argument;

    watcher_drain(services->writer.leases);
}
