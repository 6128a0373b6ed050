#include "http/refusal.h"

#include <event2/buffer.h>
#include <event2/http.h>
#include <stdlib.h>

#include "base/log.h"
#include "http/problem.h"

static void write_problem(const struct refusals *refusals, long status, struct evbuffer *output)
{
    struct exchange exchange = {arena_new()};
    struct error err;

    if (status == HTTP_ENTITYTOOLARGE)
        error_set(&err, ERR_TOO_LARGE, "a body is at most %zu MiB; upload a larger file in parts",
                  refusals->max_body / MIB);
    else
        error_set(&err, ERR_INVALID_REQUEST,
                  "the request is not valid HTTP/1.1, or its headers are too long");
    exchange_reply_problem(&exchange, &err);
    evbuffer_add_printf(output,
                        "HTTP/1.1 %d %s\r\nContent-Type: application/problem+json\r\n"
                        "Content-Length: %zu\r\nConnection: close\r\n\r\n%s",
                        exchange.status, http_status_title(exchange.status),
                        exchange.reply_body.size, (const char *)exchange.reply_body.data);
    log_event(LOG_INFO, "request", log_number("status", exchange.status),
              log_text("code", problem_code(err.code)));
    arena_free(exchange.arena);
}

/* A reply begins with one write, of its status line. libevent closes after each of its own. */
static void on_output(struct evbuffer *output, const struct evbuffer_cb_info *change,
                      void *argument)
{
    struct refusals *refusals = argument;
    char start[sizeof("HTTP/1.1 413")] = "";

    if (refusals->is_own_reply || change->orig_size > 0)
        return;
    evbuffer_unfreeze(output, true); /* its front is closed even to reading */
    evbuffer_copyout(output, start, sizeof(start) - 1);

    long status = strtol(start + sizeof("HTTP/1.1"), NULL, 10);
    if (status >= HTTP_BADREQUEST) {
        refusals->is_own_reply = true;
        evbuffer_drain(output, change->n_added);
        write_problem(refusals, status, output);
        evbuffer_freeze(output, false); /* the rest of the page now goes nowhere */
        refusals->is_own_reply = false;
    }
    evbuffer_freeze(output, true);
}

void refusals_watch(struct refusals *refusals, struct bufferevent *connection)
{
    or_abort(evbuffer_add_cb(bufferevent_get_output(connection), on_output, refusals));
}
