/* Reading the audit log. */
#include "api/handlers.h"

#include "api/paging.h"
#include "expr/moment.h"

static bool parse_time(const struct request *req, const char *name, int64_t *micros,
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

static json_t *render(const struct request *req, const struct audit_event *event)
{
    return json_pack("{s:o, s:s*, s:s*, s:s*, s:s, s:s*, s:s, s:b, s:o*, s:o*}", "time",
                     render_time(req, event->time), "principal", event->principal, "actor",
                     event->actor, "client", event->client, "action", event->action, "table",
                     event->table, "outcome", event->outcome, "denied", event->is_denial, "version",
                     event->version ? json_integer(event->version) : NULL, "detail",
                     event->detail ? json_loads(event->detail, 0, NULL) : NULL);
}

bool api_list_audit(struct request *req, struct error *err)
{
    struct audit_filter filter = {request_param(req, "principal"), request_param(req, "table"),
                                  request_param(req, "action")};
    struct audit_event *events;
    struct page page;

    if (!request_flag(req, "denied", &filter.denials_only, err))
        return false;
    if (!parse_time(req, "since", &filter.since, err))
        return false;
    if (!parse_time(req, "until", &filter.until, err))
        return false;
    if (!request_page(req, &page, err))
        return false;
    if (!audit_list(req->services->audit, &req->caller, &filter, &page, &events, err))
        return false;

    json_t *items = json_array();
    for (size_t i = 0; i < page.count; i++)
        json_array_append_new(items, render(req, &events[i]));
    return reply_page(req, "events", items, &page);
}
