#include "http/server.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/keyvalq_struct.h>
#include <event2/listener.h>
#include <inttypes.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/queue.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/files.h"
#include "base/log.h"
#include "http/problem.h"

enum { IDLE_SECONDS = 120, DRAIN_SECONDS = 30, MAX_HEADER_BYTES = 64 * 1024 };

struct server {
    const struct http_config *config;
    struct event_base *base;
    struct evhttp *http;
    struct evhttp_bound_socket *socket; /* NULL once stopping */
    size_t exchanges;
    struct guard *guard;

    int wakeup;
    pthread_mutex_t lock;
    STAILQ_HEAD(transports, transport) answered;
};

struct transport {
    struct server *server;
    struct exchange exchange;
    struct evhttp_request *request; /* for the loop's thread alone */
    struct evbuffer *body;
    ssize_t held; /* the bytes that the guard counts for it */
    STAILQ_ENTRY(transport) link;
};

static const char *method_name(enum evhttp_cmd_type method)
{
    static const char *const names[] = {"GET",     "POST",  "HEAD",    "PUT",  "DELETE",
                                        "OPTIONS", "TRACE", "CONNECT", "PATCH"};

    for (size_t bit = 0; bit < COUNT_OF(names); bit++)
        if (method == 1U << bit)
            return names[bit];
    return "OTHER";
}

static void free_buffer(void *buffer)
{
    evbuffer_free(buffer);
}

static void hold(struct transport *transport, size_t bytes)
{
    transport->held += (ssize_t)bytes;
    guard_hold(transport->server->guard, (ssize_t)bytes);
}

static const char *client_of(struct arena *arena, struct evhttp_request *request)
{
    char *address;
    uint16_t port;

    evhttp_connection_get_peer(evhttp_request_get_connection(request), &address, &port);
    return arena_strdup(arena, address);
}

static void on_request(struct evhttp_request *request, void *argument)
{
    struct server *server = argument;
    struct arena *arena = arena_new();
    struct transport *transport = ARENA_NEW(arena, struct transport);
    struct exchange *exchange = &transport->exchange;
    const struct evkeyval *header;

    *transport = (struct transport){server, .request = request, .body = or_abort(evbuffer_new())};
    *exchange = (struct exchange){
        arena, client_of(arena, request), method_name(evhttp_request_get_command(request)),
        arena_strdup(arena, evhttp_request_get_uri(request)), .transport = transport};
    TAILQ_FOREACH (header, evhttp_request_get_input_headers(request), next)
        *ARENA_PUSH(arena, exchange->headers, exchange->header_count) =
            (struct header){arena_strdup(arena, header->key), arena_strdup(arena, header->value)};
    evbuffer_add_buffer(transport->body, evhttp_request_get_input_buffer(request));
    arena_defer(arena, free_buffer, transport->body);
    server->exchanges++;
    guard_on_request(server->guard, request);
    hold(transport, evbuffer_get_length(transport->body));
    if (!guard_is_full(server->guard)) {
        server->config->handle(exchange, server->config->argument);
        return;
    }
    exchange_reply_problem(
        exchange,
        &(struct error){ERR_RATE_LIMITED, "the server has no room for this request now", 1});
    http_respond(exchange);
}

struct bytes exchange_body(struct exchange *exchange)
{
    struct evbuffer *body = exchange->transport->body;
    size_t size = evbuffer_get_length(body);

    return size ? (struct bytes){or_abort(evbuffer_pullup(body, -1)), size} : bytes_of_text("");
}

size_t http_buffered(const struct exchange *exchange)
{
    return guard_held(exchange->transport->server->guard);
}

void http_respond(struct exchange *exchange)
{
    struct server *server = exchange->transport->server;

    /* The wake-up goes out under the lock: once the loop has the exchange, the server may end. */
    pthread_mutex_lock(&server->lock);
    if (STAILQ_EMPTY(&server->answered))
        eventfd_write(server->wakeup, 1);
    STAILQ_INSERT_TAIL(&server->answered, exchange->transport, link);
    pthread_mutex_unlock(&server->lock);
}

static void stop_if_drained(const struct server *server)
{
    if (!server->socket && server->exchanges == 0)
        event_base_loopbreak(server->base);
}

static void end_exchange(struct transport *transport)
{
    struct server *server = transport->server;

    guard_hold(server->guard, -transport->held);
    arena_free(transport->exchange.arena);
    server->exchanges--;
    stop_if_drained(server);
}

/* These two run when the reply has been written, or its connection has gone. */
static void on_body_sent(const void *data, size_t size, void *transport)
{
    (void)data, (void)size;
    end_exchange(transport);
}

static void on_file_sent(const struct evbuffer_file_segment *segment, int flags, void *transport)
{
    (void)segment, (void)flags;
    end_exchange(transport);
}

static void attach_file(struct transport *transport, struct evbuffer *output)
{
    const struct exchange *exchange = &transport->exchange;
    struct evbuffer_file_segment *segment = or_abort(evbuffer_file_segment_new(
        exchange->reply_file.fd, exchange->reply_file.offset, exchange->reply_file.size, 0));

    if (!transport->server->config->tls) /* sendfile would crash under it; the file is mapped */
        evbuffer_set_flags(output, EVBUFFER_FLAG_DRAINS_TO_FD);
    evbuffer_file_segment_add_cleanup_cb(segment, on_file_sent, transport);
    evbuffer_add_file_segment(output, segment, 0, -1);
    evbuffer_file_segment_free(segment);
}

static void send_reply(struct transport *transport)
{
    struct exchange *exchange = &transport->exchange;
    struct evhttp_request *request = transport->request;
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    struct evbuffer *output = evhttp_request_get_output_buffer(request);
    int64_t size = exchange->reply_file.size + (int64_t)exchange->reply_body.size;
    int status = exchange->status;

    exchange_add_header(exchange, "Content-Length",
                        arena_printf(exchange->arena, "%" PRId64, size));
    if (!transport->server->socket)
        exchange_add_header(exchange, "Connection", "close");
    for (size_t i = 0; i < exchange->reply_header_count; i++)
        evhttp_add_header(headers, exchange->reply_headers[i].name,
                          exchange->reply_headers[i].value);

    hold(transport, exchange->reply_body.size);
    guard_on_reply(transport->server->guard, request);
    if (size == 0 || evhttp_request_get_command(request) == EVHTTP_REQ_HEAD)
        end_exchange(transport);
    else if (exchange->reply_file.size)
        attach_file(transport, output);
    else
        evbuffer_add_reference(output, exchange->reply_body.data, (size_t)size, on_body_sent,
                               transport);
    evhttp_send_reply(request, status, http_status_title(status), NULL);
}

static void on_wakeup(int fd, short events, void *argument)
{
    struct transports answered = STAILQ_HEAD_INITIALIZER(answered);
    struct server *server = argument;
    eventfd_t count;

    (void)events;
    eventfd_read(fd, &count);
    pthread_mutex_lock(&server->lock);
    STAILQ_CONCAT(&answered, &server->answered);
    pthread_mutex_unlock(&server->lock);
    for (struct transport *transport = STAILQ_FIRST(&answered), *next; transport;
         transport = next) {
        next = STAILQ_NEXT(transport, link);
        send_reply(transport);
    }
}

static void on_signal(int fd, short events, void *argument)
{
    struct server *server = argument;
    struct signalfd_siginfo signal;

    (void)events;
    if (read(fd, &signal, sizeof(signal)) != sizeof(signal))
        return;
    if (!server->socket) {
        event_base_loopbreak(server->base);
        return;
    }
    log_event(LOG_INFO, "stopping", log_number("requests", (int64_t)server->exchanges));
    server->config->on_stop(server->config->argument);
    evhttp_del_accept_socket(server->http, server->socket);
    shutdown(server->config->listener, SHUT_RDWR);
    server->socket = NULL;
    event_base_loopexit(server->base, &(struct timeval){.tv_sec = DRAIN_SECONDS});
    stop_if_drained(server);
}

static struct bufferevent *new_connection(struct event_base *base, void *argument)
{
    struct server *server = argument;
    struct bufferevent *connection = server->config->tls
                                         ? tls_accept(server->config->tls, base)
                                         : or_abort(bufferevent_socket_new(base, -1, 0));

    /* While it writes a reply, libevent would read whatever else is sent, without limit. */
    bufferevent_setwatermark(connection, EV_READ, 0,
                             server->config->limits.body + 2 * (size_t)MAX_HEADER_BYTES);
    guard_watch(server->guard, connection);
    return connection;
}

static void free_event(void *event)
{
    event_free(event);
}

static bool watch(struct server *server, struct arena *arena, int fd, event_callback_fn callback)
{
    struct event *event =
        or_abort(event_new(server->base, fd, EV_READ | EV_PERSIST, callback, server));

    arena_defer(arena, free_event, event);
    return fd >= 0 && event_add(event, NULL) == 0;
}

static void configure(struct server *server)
{
    struct evhttp *http = server->http;

    evhttp_set_gencb(http, on_request, server);
    evhttp_set_bevcb(http, new_connection, server);
    evhttp_set_allowed_methods(http, UINT16_MAX); /* the router words the refusal */
    evhttp_set_default_content_type(http, NULL);
    evhttp_set_max_body_size(http, (ev_ssize_t)server->config->limits.body);
    evhttp_set_max_headers_size(http, MAX_HEADER_BYTES);
    evhttp_set_timeout(http, IDLE_SECONDS);
    server->socket = or_abort(evhttp_bind_listener(
        http, or_abort(evconnlistener_new(server->base, NULL, NULL, LEV_OPT_CLOSE_ON_EXEC, 0,
                                          server->config->listener))));
}

/* A connection's events are switched off and on for every request. This saves most of the calls. */
static struct event_base *new_event_base(void)
{
    struct event_config *config = or_abort(event_config_new());

    event_config_set_flag(config, EVENT_BASE_FLAG_EPOLL_USE_CHANGELIST);

    struct event_base *base = or_abort(event_base_new_with_config(config));
    event_config_free(config);
    return base;
}

bool http_serve(const struct http_config *config, struct error *err)
{
    struct arena *arena = arena_new();
    struct server *server = ARENA_NEW(arena, struct server);
    struct event_base *base = new_event_base();

    *server = (struct server){config, base, or_abort(evhttp_new(base)),
                              .guard = guard_new(arena, base, config->limits),
                              .wakeup = fd_keep(arena, eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC))};
    pthread_mutex_init(&server->lock, NULL);
    STAILQ_INIT(&server->answered);
    configure(server);
    if (!watch(server, arena, server->wakeup, on_wakeup) ||
        !watch(server, arena, fd_keep(arena, signalfd(-1, &config->stop_signals, SFD_CLOEXEC)),
               on_signal) ||
        event_base_dispatch(base) != 0)
        return fail_errno(err, "the event loop failed");
    /* Other threads still hold these exchanges, so nothing can be freed. */
    if (server->exchanges)
        return fail(err, ERR_BUSY, "stopped with %zu requests unfinished", server->exchanges);
    evhttp_free(server->http);
    arena_free(arena);
    event_base_free(base);
    return true;
}
