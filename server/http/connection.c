#include "http/connection.h"

#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <netdb.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/metrics.h"
#include "http/problem.h"

/* A request this small is read before its token is checked, and whatever others hold. */
#define SMALL_REQUEST (64 * KIB)
/* Reading goes on while a request is handled, to see the client leave, but only this far. */
#define MAX_READ_AHEAD (16 * KIB)
#define LEAST_BYTES_PER_SECOND (16 * (int64_t)KIB)
/* A refused client may go on sending: closing on it would lose it the answer. */
#define LINGER (5 * SECOND)
/* An engine may pause in the middle of a download. */
#define IDLE_PATIENCE (120 * SECOND)
#define SWEEP_INTERVAL (100 * MILLISECOND)

/*
 * IDLE ─▶ READING ◀─▶ HANDLING ─▶ WRITING ─▶ IDLE, or CLOSING after the last reply.
 * A request that is refused while it is read goes straight to CLOSING.
 */
enum phase { IDLE, READING, HANDLING, WRITING, CLOSING };

struct connection {
    struct connections *all;
    struct bufferevent *stream;
    char client[NI_MAXHOST / 8];
    struct transport *transport; /* while READING or HANDLING */

    enum phase phase;
    int64_t deadline;
    size_t unsent;     /* at the last sweep */
    size_t discarded;  /* while CLOSING */
    bool is_last;      /* the reply that is being written ends the connection */
    bool has_ended;    /* the client will send no more */
    size_t sent_early; /* of the reply's first bytes: see ask_if_gone */
    TAILQ_ENTRY(connection) link;
};

struct connections {
    struct connection_config config;
    TAILQ_HEAD(, connection) list; /* the one that has been longest in its phase comes first */
    size_t count;
};

static const struct error no_room = {ERR_RATE_LIMITED,
                                     "the server has no room for this request now", 1};

static struct evbuffer *input_of(const struct connection *connection)
{
    return bufferevent_get_input(connection->stream);
}

static struct evbuffer *output_of(const struct connection *connection)
{
    return bufferevent_get_output(connection->stream);
}

static int64_t patience_of(const struct connection *connection)
{
    if (connection->phase == READING)
        return connection->all->config.limits.patience;
    return connection->phase == CLOSING ? LINGER : IDLE_PATIENCE;
}

static void enter(struct connection *connection, enum phase phase)
{
    connection->phase = phase;
    connection->deadline = clock_monotonic() + patience_of(connection);
    TAILQ_REMOVE(&connection->all->list, connection, link);
    TAILQ_INSERT_TAIL(&connection->all->list, connection, link);
}

/* Bytes buy time, but none can be saved up. */
static void credit(struct connection *connection, size_t bytes)
{
    int64_t earned = (int64_t)bytes * SECOND / LEAST_BYTES_PER_SECOND;

    connection->deadline =
        MIN(connection->deadline + earned, clock_monotonic() + patience_of(connection));
}

static void report_departure(struct transport *transport)
{
    struct error err;

    activity_cancel(&transport->exchange.activity, CANCEL_DISCONNECTED);
    activity_explain(&transport->exchange.activity, &err);
    transport_wake(transport, &err);
}

static void close_connection(struct connection *connection)
{
    struct transport *transport = connection->transport;

    if (transport && !transport->is_handed_over) {
        transport_free(transport);
    } else if (transport) {
        transport->connection = NULL;
        activity_cancel(&transport->exchange.activity, CANCEL_DISCONNECTED);
        if (connection->phase == READING)
            report_departure(transport);
    }
    bufferevent_free(connection->stream);
    TAILQ_REMOVE(&connection->all->list, connection, link);
    connection->all->count--;
    free(connection);
}

static void begin_request(struct connection *connection)
{
    const struct connection_config *config = &connection->all->config;
    struct transport *transport =
        transport_new(config->budget, config->scratch, config->limits.body);

    transport->connection = connection;
    transport->exchange.client = arena_strdup(transport->exchange.arena, connection->client);
    connection->transport = transport;
    enter(connection, READING);
}

static void resume_reading(struct connection *connection)
{
    if (!connection->has_ended && !(bufferevent_get_enabled(connection->stream) & EV_READ))
        bufferevent_enable(connection->stream, EV_READ);
}

static void write_reply(struct connection *connection, bool closes)
{
    struct transport *transport = connection->transport;
    bool is_cut_short = transport->parser.stage != PARSED;

    connection->transport = NULL;
    connection->is_last = closes || is_cut_short || !transport->parser.keeps_alive;
    transport_write(transport, connection->is_last, connection->sent_early, output_of(connection));
    connection->sent_early = 0;
    connection->unsent = evbuffer_get_length(output_of(connection));
    enter(connection, is_cut_short ? CLOSING : WRITING);
    if (is_cut_short)
        resume_reading(connection);
}

/* Once a request has been handed over, it is the handler that words the refusal. */
static void refuse(struct connection *connection, const struct error *err)
{
    struct transport *transport = connection->transport;

    counter_add(COUNTER_CONNECTIONS_REFUSED, 1);
    if (transport->is_handed_over) {
        enter(connection, HANDLING);
        transport->parser.keeps_alive = false;
        transport_wake(transport, err);
        return;
    }
    exchange_reply_problem(&transport->exchange, err);
    log_event(LOG_INFO, "request", log_number("status", transport->exchange.status),
              log_text("code", problem_code(err->code)));
    write_reply(connection, true);
}

static bool is_over_budget(const struct transport *transport)
{
    size_t limit = budget_limit(transport->budget);

    return budget_used(transport->budget) >
           (transport->charged > 2 * SMALL_REQUEST ? limit : 2 * limit);
}

static bool should_hand_over(const struct transport *transport)
{
    const struct parser *parser = &transport->parser;

    if (parser->stage != PARSING_BODY)
        return parser->stage == PARSED;
    return !transport->is_handed_over &&
           (parser->announced_size > SMALL_REQUEST || parser->expects_continue);
}

static void hand_over(struct connection *connection)
{
    const struct connection_config *config = &connection->all->config;
    struct transport *transport = connection->transport;

    enter(connection, HANDLING);
    if (transport->is_handed_over) {
        transport_wake(transport, NULL);
        return;
    }
    transport->is_handed_over = true;
    transport->exchange.is_body_pending = transport->parser.stage != PARSED;
    config->handle(transport, config->argument);
}

/* Parses the first piece of the input. */
static void read_some(struct connection *connection)
{
    struct transport *transport = connection->transport;
    struct evbuffer *input = input_of(connection);
    size_t size = MAX(evbuffer_get_contiguous_space(input), 1), taken;
    struct error err;

    if (!parser_feed(&transport->parser,
                     (struct bytes){evbuffer_pullup(input, (ssize_t)size), size}, &taken, &err)) {
        refuse(connection, &err);
        return;
    }
    evbuffer_drain(input, taken);
    transport_charge(transport, taken);
    credit(connection, taken);
    if (is_over_budget(transport))
        refuse(connection, &no_room);
    else if (should_hand_over(transport))
        hand_over(connection);
}

static void discard_input(struct connection *connection)
{
    size_t size = evbuffer_get_length(input_of(connection));

    evbuffer_drain(input_of(connection), size);
    connection->discarded += size;
    if (connection->discarded <= connection->all->config.limits.body)
        credit(connection, size);
}

static bool is_reset(const struct connection *connection)
{
    return poll(&(struct pollfd){.fd = bufferevent_getfd(connection->stream)}, 1, 0) > 0;
}

/*
 * A client that has left looks the same as one that has only shut its sending side, as netcat does.
 * So it is sent the "H" that any reply begins with, which the first kind answers with a reset.
 */
static bool ask_if_gone(struct connection *connection)
{
    if (!connection->sent_early && evbuffer_get_length(output_of(connection)) == 0)
        connection->sent_early = send(bufferevent_getfd(connection->stream), "H", 1, 0) == 1;
    return is_reset(connection);
}

/* Whether there is nothing left to do for a client that will send no more. */
static bool is_finished(struct connection *connection)
{
    if (connection->phase == HANDLING)
        return ask_if_gone(connection);
    return connection->phase == READING || evbuffer_get_length(output_of(connection)) == 0;
}

/* Takes the connection as far as its input allows. It may close it. */
static void advance(struct connection *connection)
{
    struct evbuffer *input = input_of(connection);

    if (connection->phase == IDLE && evbuffer_get_length(input) > 0)
        begin_request(connection);
    while (connection->phase == READING && evbuffer_get_length(input) > 0)
        read_some(connection);
    if (connection->phase == CLOSING)
        discard_input(connection);
    if (evbuffer_get_length(input) > MAX_READ_AHEAD)
        bufferevent_disable(connection->stream, EV_READ);
    else
        resume_reading(connection);
    if (connection->has_ended && is_finished(connection))
        close_connection(connection);
}

static void on_read(struct bufferevent *stream, void *connection)
{
    (void)stream;
    advance(connection);
}

static void on_written(struct bufferevent *stream, void *argument)
{
    struct connection *connection = argument;

    if (evbuffer_get_length(output_of(connection)) > 0)
        return;
    if (connection->phase == WRITING)
        enter(connection, connection->is_last ? CLOSING : IDLE);
    if (connection->phase == CLOSING) /* the client reads to the end, and then closes */
        shutdown(bufferevent_getfd(stream), SHUT_WR);
    advance(connection);
}

static void on_event(struct bufferevent *stream, short events, void *argument)
{
    struct connection *connection = argument;

    if (events & BEV_EVENT_CONNECTED)
        return;
    if (events != (BEV_EVENT_READING | BEV_EVENT_EOF) || bufferevent_openssl_get_ssl(stream)) {
        close_connection(connection);
        return;
    }
    connection->has_ended = true;
    advance(connection);
}

void connection_receive(struct transport *transport)
{
    static const char go_on[] = "HTTP/1.1 100 Continue\r\n\r\n";
    struct connection *connection = transport->connection;

    if (!connection) {
        report_departure(transport);
        return;
    }
    if (transport->parser.expects_continue && !connection->has_ended)
        bufferevent_write(connection->stream, go_on, sizeof(go_on) - 1);
    enter(connection, READING);
    advance(connection);
}

void connection_reply(struct transport *transport, bool closes)
{
    if (transport->connection)
        write_reply(transport->connection, closes);
    else
        transport_free(transport);
}

/* A client that is doing nothing for its place loses it. False if all are being served. */
static bool make_room(struct connections *all)
{
    size_t limit = all->config.limits.connections;

    for (struct connection *each = TAILQ_FIRST(&all->list), *next; each && all->count >= limit;
         each = next) {
        next = TAILQ_NEXT(each, link);
        if (each->phase != HANDLING && each->phase != WRITING) {
            counter_add(COUNTER_CONNECTIONS_REFUSED, 1);
            close_connection(each);
        }
    }
    return all->count < limit;
}

void connections_add(struct connections *all, struct bufferevent *stream, const char *client)
{
    bool has_room = make_room(all);
    struct connection *connection = or_abort(calloc(1, sizeof(*connection)));

    connection->all = all;
    connection->stream = stream;
    snprintf(connection->client, sizeof(connection->client), "%s", client);
    TAILQ_INSERT_TAIL(&all->list, connection, link);
    all->count++;
    bufferevent_setcb(stream, on_read, on_written, on_event, connection);
    bufferevent_enable(stream, EV_READ | EV_WRITE);
    begin_request(connection);
    if (!has_room)
        refuse(connection, &no_room);
}

static void check_reader(struct connection *connection, int64_t now)
{
    static const struct error too_slow = {ERR_TOO_SLOW, "the request came too slowly"};
    struct error err;

    if (!activity_check(&connection->transport->exchange.activity, &err))
        refuse(connection, &err);
    else if (connection->deadline < now)
        refuse(connection, &too_slow);
}

static void check(struct connection *connection, int64_t now)
{
    if (connection->phase == WRITING) {
        size_t unsent = evbuffer_get_length(output_of(connection));

        credit(connection, connection->unsent - unsent);
        connection->unsent = unsent;
    }
    if (connection->phase == READING)
        check_reader(connection, now);
    else if (connection->phase == HANDLING ? connection->has_ended && ask_if_gone(connection)
                                           : connection->deadline < now)
        close_connection(connection);
}

static void sweep(int fd, short events, void *argument)
{
    struct connections *all = argument;
    int64_t now = clock_monotonic();

    (void)fd, (void)events;
    for (struct connection *each = TAILQ_FIRST(&all->list), *next; each; each = next) {
        next = TAILQ_NEXT(each, link);
        check(each, now);
    }
}

static void close_all(void *object)
{
    struct connections *all = object;

    for (struct connection *each = TAILQ_FIRST(&all->list), *next; each; each = next) {
        next = TAILQ_NEXT(each, link);
        close_connection(each);
    }
}

static void free_event(void *event)
{
    event_free(event);
}

struct connections *connections_new(struct arena *arena, struct event_base *base,
                                    const struct connection_config *config)
{
    struct connections *all = ARENA_NEW(arena, struct connections);
    struct event *timer = or_abort(event_new(base, -1, EV_PERSIST, sweep, all));

    all->config = *config;
    TAILQ_INIT(&all->list);
    event_add(timer, &(struct timeval){.tv_usec = SWEEP_INTERVAL});
    arena_defer(arena, free_event, timer);
    arena_defer(arena, close_all, all);
    return all;
}
