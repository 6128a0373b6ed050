/* What of a request goes into the audit log, and reading that log. */
#include "api/handlers.h"

#include <string.h>

#include "api/routes.h"
#include "expr/moment.h"
#include "http/problem.h"

/* What a caller has no grant on looks absent, so absence counts too. */
static bool is_denial(enum error_code code)
{
    int status = problem_status(code);

    return status == 401 || status == 403 || code == ERR_NOT_FOUND;
}

/* A change of access is recorded with what it was made to, and what came of it. */
static const char *describe_change(const struct request *req)
{
    json_t *detail = json_keep(req->arena, json_pack("{s:O}", "reply", req->reply));
    struct buf text = {.arena = req->arena};

    for (size_t i = 0; i < req->param_count; i++)
        json_object_set_new(detail, req->params[i].name, json_string(req->params[i].value));
    buf_json(&text, detail);
    return buf_string(&text);
}

static struct audit_event event_of(const struct request *req, enum error_code code)
{
    const struct caller *caller = &req->caller;
    int64_t version = json_integer_value(json_object_get(req->reply, "version"));

    return (struct audit_event){
        clock_now(),
        caller->principal ? caller->principal->name : NULL,
        caller->actor ? caller->actor->name : NULL,
        req->exchange->client,
        req->route->action,
        .outcome = code ? problem_code(code) : "ok",
        .is_denial = is_denial(code),
        .version = code ? 0 : MAX(version, req->version_read),
    };
}

static size_t table_count(const struct request *req)
{
    return MAX(req->caller.table_count, 1);
}

static const char *table_at(const struct request *req, size_t i)
{
    return i < req->caller.table_count ? req->caller.tables[i] : NULL;
}

bool api_audit_change(struct request *req, struct error *err)
{
    struct audit_event event = event_of(req, ERR_NONE);

    event.detail = req->route->manages ? describe_change(req) : NULL;
    for (size_t i = 0; i < table_count(req); i++) {
        event.table = table_at(req, i);
        if (!audit_write(&req->caller.db, req->arena, &event, err))
            return false;
    }
    return true;
}

void api_audit_request(const struct request *req, enum error_code code)
{
    const struct route *route = req->route;

    if (!route || (route->kind == ROUTE_CHANGE && !code))
        return;

    bool only_looks = strcmp(route->method, "GET") == 0 && !route->manages && !req->version_read;
    if (!is_denial(code) && (only_looks || !req->caller.principal))
        return;

    struct audit_event event = event_of(req, code);
    for (size_t i = 0; i < table_count(req); i++) {
        event.table = table_at(req, i);
        audit_add(req->services->audit, &event);
    }
}

static bool read_time(const struct request *req, const char *name, int64_t *micros,
                      struct error *err)
{
    const char *text = request_param(req, name);
    struct moment moment = {0};

    if (text && (!moment_parse(text, &moment) || !moment.has_date))
        return fail(err, ERR_INVALID_REQUEST, "\"%s\" must be a time like 2013-01-31T13:45:00Z",
                    name);
    *micros = text ? MAX((int64_t)(moment.nanos / 1000), 1) : 0;
    return true;
}

static json_t *render(const struct request *req, const struct audit_event *e)
{
    return json_pack("{s:o, s:s*, s:s*, s:s*, s:s, s:s*, s:s, s:b, s:o*, s:o*}", "time",
                     render_time(req, e->time), "principal", e->principal, "actor", e->actor,
                     "client", e->client, "action", e->action, "table", e->table, "outcome",
                     e->outcome, "denied", e->is_denial, "version",
                     e->version ? json_integer(e->version) : NULL, "detail",
                     e->detail ? json_loads(e->detail, 0, NULL) : NULL);
}

bool api_list_audit(struct request *req, struct error *err)
{
    struct audit_filter filter = {request_param(req, "principal"), request_param(req, "table"),
                                  request_param(req, "action")};
    struct audit_event *events;
    struct page page;

    if (!request_flag(req, "denied", &filter.denials_only, err) ||
        !read_time(req, "since", &filter.since, err) ||
        !read_time(req, "until", &filter.until, err) || !request_page(req, &page, err) ||
        !audit_list(req->services->audit, &req->caller, &filter, &page, &events, err))
        return false;

    json_t *items = json_array();
    for (size_t i = 0; i < page.count; i++)
        json_array_append_new(items, render(req, &events[i]));
    return reply_page(req, "events", items, &page);
}
