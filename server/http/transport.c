#include "http/transport.h"

#include <assert.h>
#include <event2/util.h>
#include <inttypes.h>
#include <string.h>

#include "http/problem.h"

struct transport *transport_new(struct budget *budget, const char *scratch, size_t max_body)
{
    struct arena *arena = arena_new();
    struct transport *transport = ARENA_NEW(arena, struct transport);

    transport->exchange.arena = arena;
    transport->exchange.method = "";
    transport->exchange.body = body_new(arena, scratch);
    transport->budget = budget;
    parser_begin(&transport->parser, &transport->exchange, max_body);
    return transport;
}

void transport_charge(struct transport *transport, size_t bytes)
{
    transport->charged += bytes;
    budget_charge(transport->budget, (ssize_t)bytes);
}

void transport_wake(struct transport *transport, const struct error *failure)
{
    struct latch *latch = transport->receiver.latch;

    assert(latch);
    if (failure)
        *transport->receiver.failure = *failure;
    transport->receiver.latch = NULL;
    latch_done(latch);
}

void transport_wake_disconnected(struct transport *transport)
{
    struct error err;

    activity_cancel(&transport->exchange.activity, CANCEL_DISCONNECTED);
    activity_explain(&transport->exchange.activity, &err);
    transport_wake(transport, &err);
}

void transport_free(struct transport *transport)
{
    budget_charge(transport->budget, -(ssize_t)transport->charged);
    arena_free(transport->exchange.arena);
}

static struct bytes render_head(const struct transport *transport, bool closes)
{
    const struct exchange *exchange = &transport->exchange;
    struct buf head = {.arena = exchange->arena};
    char date[32];

    evutil_date_rfc1123(date, sizeof(date), NULL);
    buf_printf(&head, "HTTP/1.1 %d %s\r\nDate: %s\r\nContent-Length: %" PRId64 "\r\n",
               exchange->status, http_status_title(exchange->status), date,
               exchange->reply_file.size + (int64_t)exchange->reply_body.size);
    for (size_t i = 0; i < exchange->reply_header_count; i++) {
        const struct header *header = &exchange->reply_headers[i];

        buf_texts(&head, TEXTS(header->name, ": ", header->value, "\r\n"));
    }
    if (closes)
        buf_text(&head, "Connection: close\r\n");
    else if (transport->parser.is_http_1_0)
        buf_text(&head, "Connection: keep-alive\r\n");
    buf_text(&head, "\r\n");
    return buf_bytes(&head);
}

/* These two run when the reply has been written, or its connection has gone. */
static void on_bytes_sent(const void *data, size_t size, void *transport)
{
    (void)data, (void)size;
    transport_free(transport);
}

static void on_file_sent(const struct evbuffer_file_segment *segment, int flags, void *transport)
{
    (void)segment, (void)flags;
    transport_free(transport);
}

/* A plain socket's buffer uses sendfile. One under TLS maps the file. */
static void attach_file(struct transport *transport, struct evbuffer *output)
{
    const struct exchange *exchange = &transport->exchange;
    struct evbuffer_file_segment *segment = or_abort(evbuffer_file_segment_new(
        exchange->reply_file.fd, exchange->reply_file.offset, exchange->reply_file.size, 0));

    evbuffer_file_segment_add_cleanup_cb(segment, on_file_sent, transport);
    evbuffer_add_file_segment(output, segment, 0, -1);
    evbuffer_file_segment_free(segment);
}

void transport_write(struct transport *transport, bool closes, size_t skipped,
                     struct evbuffer *output)
{
    const struct exchange *exchange = &transport->exchange;
    struct bytes head = bytes_skip(render_head(transport, closes), skipped);
    struct bytes body = exchange->reply_body;

    transport_charge(transport, body.size);
    if (strcmp(exchange->method, "HEAD") == 0 || (!body.size && !exchange->reply_file.size)) {
        evbuffer_add_reference(output, head.data, head.size, on_bytes_sent, transport);
        return;
    }
    evbuffer_add_reference(output, head.data, head.size, NULL, NULL);
    if (exchange->reply_file.size)
        attach_file(transport, output);
    else
        evbuffer_add_reference(output, body.data, body.size, on_bytes_sent, transport);
}
