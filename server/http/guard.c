#include "http/guard.h"

#include <event2/buffer.h>
#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <search.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/metrics.h"
#include "http/problem.h"

/* A request this small is never refused for the bytes that others hold. */
#define SMALL_REQUEST (64 * KIB)
#define LEAST_BYTES_PER_SECOND (16 * (int64_t)KIB)
/* A refused client may go on sending for this long: closing on it would lose it the answer. */
#define LINGER (5 * SECOND)
/* An engine may pause in the middle of a download. */
#define READER_PATIENCE (120 * SECOND)

enum phase { IDLE, READING, HANDLING, WRITING, REFUSED };

struct peer {
    struct bufferevent *stream;
    struct guard *guard;
    struct evhttp_connection *connection; /* NULL until evhttp has made it */
    struct event *errand;                 /* does what cannot be done within a buffer's callback */
    enum phase phase;
    int64_t deadline;
    size_t held;
    enum error_code refusal;
    TAILQ_ENTRY(peer) link;
};

struct guard {
    struct guard_limits limits;
    struct event_base *base;
    void *by_stream;          /* a tsearch tree */
    TAILQ_HEAD(, peer) peers; /* the one that has been longest in its phase comes first */
    size_t count;
    _Atomic size_t held;
};

static int compare_streams(const void *a, const void *b)
{
    uintptr_t left = (uintptr_t)((const struct peer *)a)->stream,
              right = (uintptr_t)((const struct peer *)b)->stream;

    return (left > right) - (left < right);
}

/* NULL if the connection has gone. */
static struct peer *find(const struct guard *guard, struct evhttp_request *request)
{
    struct evhttp_connection *connection = evhttp_request_get_connection(request);
    const struct peer wanted = {connection ? evhttp_connection_get_bufferevent(connection) : NULL};
    struct peer **found = tfind(&wanted, &guard->by_stream, compare_streams);

    return found ? *found : NULL;
}

static int64_t patience_of(const struct peer *peer)
{
    if (peer->phase == REFUSED)
        return LINGER;
    return peer->phase == WRITING ? READER_PATIENCE : peer->guard->limits.patience;
}

static void enter(struct peer *peer, enum phase phase)
{
    peer->phase = phase;
    peer->deadline = clock_monotonic() + patience_of(peer);
    TAILQ_REMOVE(&peer->guard->peers, peer, link);
    TAILQ_INSERT_TAIL(&peer->guard->peers, peer, link);
}

/* Bytes buy time, but none can be saved up. */
static void credit(struct peer *peer, size_t bytes)
{
    peer->deadline = MIN(peer->deadline + (int64_t)bytes * SECOND / LEAST_BYTES_PER_SECOND,
                         clock_monotonic() + patience_of(peer));
}

static void hold(struct peer *peer, size_t bytes)
{
    peer->guard->held += bytes - peer->held;
    peer->held = bytes;
}

static void refuse(struct peer *peer, enum error_code code)
{
    if (peer->phase == REFUSED)
        return;
    peer->refusal = peer->phase == WRITING ? ERR_NONE : code;
    enter(peer, REFUSED);
    event_active(peer->errand, 0, 0);
}

static void on_input(struct evbuffer *input, const struct evbuffer_cb_info *change, void *argument)
{
    struct peer *peer = argument;
    const struct guard *guard = peer->guard;

    (void)input;
    if (change->n_added == 0 || peer->phase == REFUSED)
        return;
    if (peer->phase == IDLE)
        enter(peer, READING);
    hold(peer, peer->held + change->n_added);
    credit(peer, peer->phase == READING ? change->n_added : 0);
    if (guard->held > guard->limits.buffered && peer->held > SMALL_REQUEST &&
        peer->phase != HANDLING)
        refuse(peer, ERR_RATE_LIMITED);
}

/* evhttp refuses malformed and oversized requests itself, with a page of HTML that is replaced. */
static void on_output(struct evbuffer *output, const struct evbuffer_cb_info *change,
                      void *argument)
{
    struct peer *peer = argument;
    bool is_frozen = !bufferevent_openssl_get_ssl(peer->stream); /* even to reading */
    char start[sizeof("HTTP/1.1 413")] = "";

    if (peer->phase == WRITING)
        credit(peer, change->n_deleted);
    if (peer->phase > READING || change->orig_size > 0)
        return;
    evbuffer_unfreeze(output, true);
    evbuffer_copyout(output, start, sizeof(start) - 1);
    if (is_frozen)
        evbuffer_freeze(output, true);

    long status = strtol(start + sizeof("HTTP/1.1"), NULL, 10);
    if (status >= HTTP_BADREQUEST)
        refuse(peer, status == HTTP_ENTITYTOOLARGE ? ERR_TOO_LARGE : ERR_INVALID_REQUEST);
}

static void forget(struct evhttp_connection *connection, void *argument)
{
    struct peer *peer = argument;
    struct guard *guard = peer->guard;

    (void)connection;
    evbuffer_remove_cb(bufferevent_get_input(peer->stream), on_input, peer);
    evbuffer_remove_cb(bufferevent_get_output(peer->stream), on_output, peer);
    hold(peer, 0);
    tdelete(peer, &guard->by_stream, compare_streams);
    TAILQ_REMOVE(&guard->peers, peer, link);
    guard->count--;
    event_free(peer->errand);
    free(peer);
}

static void write_problem(const struct guard *guard, enum error_code code, struct evbuffer *output)
{
    struct exchange exchange = {arena_new()};
    struct error err = {.number = 1};

    if (code == ERR_TOO_LARGE)
        error_set(&err, code, "a body is at most %zu MiB; upload a larger file in parts",
                  guard->limits.body / MIB);
    else
        error_set(&err, code, "%s",
                  code == ERR_RATE_LIMITED ? "the server has no room for this request now"
                  : code == ERR_TOO_SLOW
                      ? "the request came too slowly"
                      : "the request is not valid HTTP/1.1, or its headers are too long");
    exchange_reply_problem(&exchange, &err);
    evbuffer_add_printf(output, "HTTP/1.1 %d %s\r\n", exchange.status,
                        http_status_title(exchange.status));
    for (size_t i = 0; i < exchange.reply_header_count; i++)
        evbuffer_add_printf(output, "%s: %s\r\n", exchange.reply_headers[i].name,
                            exchange.reply_headers[i].value);
    evbuffer_add_printf(output, "Content-Length: %zu\r\nConnection: close\r\n\r\n%s",
                        exchange.reply_body.size, (const char *)exchange.reply_body.data);
    log_event(LOG_INFO, "request", log_number("status", exchange.status),
              log_text("code", problem_code(code)));
    arena_free(exchange.arena);
}

static void discard(struct bufferevent *stream, void *argument)
{
    (void)argument;
    evbuffer_drain(bufferevent_get_input(stream), SIZE_MAX);
}

static void on_end(struct bufferevent *stream, short events, void *argument)
{
    const struct peer *peer = argument;

    (void)stream;
    if (!(events & BEV_EVENT_CONNECTED))
        evhttp_connection_free(peer->connection);
}

/* The client reads to the end of the stream, and then closes it. */
static void on_refusal_sent(struct bufferevent *stream, void *argument)
{
    (void)argument;
    if (!bufferevent_openssl_get_ssl(stream))
        shutdown(bufferevent_getfd(stream), SHUT_WR);
}

static void take_over(struct peer *peer)
{
    struct evbuffer *input = bufferevent_get_input(peer->stream),
                    *output = bufferevent_get_output(peer->stream);

    counter_add(COUNTER_CONNECTIONS_REFUSED, 1);
    if (!peer->refusal) { /* in the middle of a reply, nothing can be said */
        evhttp_connection_free(peer->connection);
        return;
    }
    hold(peer, peer->held - MIN(peer->held, evbuffer_get_length(input)));
    discard(peer->stream, NULL);
    evbuffer_unfreeze(output, true);
    evbuffer_drain(output, SIZE_MAX);
    write_problem(peer->guard, peer->refusal, output);
    bufferevent_setcb(peer->stream, discard, on_refusal_sent, on_end, peer);
    bufferevent_enable(peer->stream, EV_READ | EV_WRITE);
}

/* A client that is doing nothing for its place loses it. False if all are being served. */
static bool make_room(struct guard *guard, const struct peer *newcomer)
{
    struct peer *peer;

    TAILQ_FOREACH (peer, &guard->peers, link) {
        if (peer != newcomer && peer->connection && peer->phase != HANDLING &&
            peer->phase != WRITING) {
            counter_add(COUNTER_CONNECTIONS_REFUSED, 1);
            evhttp_connection_free(peer->connection);
            return true;
        }
    }
    return false;
}

/* evhttp has made the connection by now, and passes it to its own callbacks. */
static void adopt(struct peer *peer)
{
    struct bufferevent *stream = peer->stream;
    struct guard *guard = peer->guard;
    void *connection;

    bufferevent_getcb(stream, NULL, NULL, NULL, &connection);
    peer->connection = connection;
    if (connection) {
        evhttp_connection_set_closecb(connection, forget, peer);
        if (++guard->count > guard->limits.connections && !make_room(guard, peer))
            refuse(peer, ERR_RATE_LIMITED);
    } else {
        guard->count++;
        forget(NULL, peer);
    }
    bufferevent_decref(stream);
}

static void run_errand(int fd, short events, void *argument)
{
    struct peer *peer = argument;

    (void)fd, (void)events;
    if (peer->connection)
        take_over(peer);
    else
        adopt(peer);
}

void guard_watch(struct guard *guard, struct bufferevent *stream)
{
    struct peer *peer = or_abort(calloc(1, sizeof(*peer)));

    *peer = (struct peer){stream, guard,
                          .errand = or_abort(event_new(guard->base, -1, 0, run_errand, peer))};
    or_abort(tsearch(peer, &guard->by_stream, compare_streams));
    TAILQ_INSERT_TAIL(&guard->peers, peer, link);
    enter(peer, READING);
    or_abort(evbuffer_add_cb(bufferevent_get_input(stream), on_input, peer));
    or_abort(evbuffer_add_cb(bufferevent_get_output(stream), on_output, peer));
    bufferevent_incref(stream);
    event_active(peer->errand, 0, 0);
}

/* Its last bytes may have been one too many. It has come whole now, so it is served after all. */
void guard_on_request(struct guard *guard, struct evhttp_request *request)
{
    struct peer *peer = find(guard, request);

    event_del(peer->errand);
    enter(peer, HANDLING);
    hold(peer, evbuffer_get_length(bufferevent_get_input(peer->stream)));
}

static void on_reply_sent(struct evhttp_request *request, void *guard)
{
    struct peer *peer = find(guard, request);

    if (peer && peer->phase == WRITING)
        enter(peer, peer->held ? READING : IDLE);
}

void guard_on_reply(struct guard *guard, struct evhttp_request *request)
{
    struct peer *peer = find(guard, request);

    if (peer) {
        enter(peer, WRITING);
        evhttp_request_set_on_complete_cb(request, on_reply_sent, guard);
    }
}

void guard_hold(struct guard *guard, ssize_t bytes)
{
    guard->held += (size_t)bytes;
}

size_t guard_held(const struct guard *guard)
{
    return guard->held;
}

bool guard_is_full(const struct guard *guard)
{
    return guard->held > 2 * guard->limits.buffered;
}

static void sweep(int fd, short events, void *argument)
{
    struct guard *guard = argument;
    int64_t now = clock_monotonic();

    (void)fd, (void)events;
    for (struct peer *peer = TAILQ_FIRST(&guard->peers), *next; peer; peer = next) {
        next = TAILQ_NEXT(peer, link);
        if (peer->phase == IDLE || peer->phase == HANDLING || peer->deadline > now)
            continue;
        if (peer->phase == REFUSED)
            evhttp_connection_free(peer->connection);
        else
            refuse(peer, ERR_TOO_SLOW);
    }
}

static void free_event(void *event)
{
    event_free(event);
}

struct guard *guard_new(struct arena *arena, struct event_base *base, struct guard_limits limits)
{
    struct guard *guard = ARENA_NEW(arena, struct guard);
    struct event *timer = or_abort(event_new(base, -1, EV_PERSIST, sweep, guard));

    *guard = (struct guard){limits, base};
    TAILQ_INIT(&guard->peers);
    event_add(timer, &(struct timeval){.tv_sec = 1});
    arena_defer(arena, free_event, timer);
    return guard;
}
