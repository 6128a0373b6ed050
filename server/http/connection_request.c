#include "http/connection_request.h"

#include <assert.h>
#include <event2/bufferevent_ssl.h>
#include <sys/socket.h>

#include "base/log.h"
#include "base/metrics.h"
#include "http/problem.h"
#include "http/reply.h"

/* A body up to this size is read with its head, before the handler has checked the token. */
#define SMALL_REQUEST (64 * KIB)
#define BODY_BLOCK (256 * KIB)

void connection_begin_request(struct connection *connection)
{
    const struct connection_config *config = &connection->set->config;
    struct transport *transport =
        transport_new(config->budget, config->scratch, config->limits.body);

    assert(connection->state == CONNECTION_IDLE);
    transport->connection = connection;
    transport->exchange.client = arena_strdup(transport->exchange.arena, connection->client);
    connection->transport = transport;
    connection_enter(connection, CONNECTION_READING);
}

void connection_write_part(struct connection *connection)
{
    reply_write_part(connection->transport, connection->sent_early,
                     bufferevent_get_output(connection->stream));
    connection->sent_early = MAX(connection->sent_early, 1); /* so that no probe follows */
    connection->unsent = connection_output_size(connection);
    connection_enter(connection, CONNECTION_STREAMING);
}

void connection_write_reply(struct connection *connection, bool closes)
{
    struct transport *transport = connection->transport;
    bool is_partly_read = transport->parser.stage != PARSED;

    if (transport->exchange.has_sent_part) /* it is too late to warn the client */
        closes = transport->part.closes;
    connection->transport = NULL;
    connection->is_last_reply = closes || is_partly_read || !transport->parser.keeps_alive ||
                                reply_ends_by_closing(transport);
    if (!reply_write(transport, connection->is_last_reply, connection->sent_early,
                     bufferevent_get_output(connection->stream))) {
        /* The stream has all been sent, and only its end is left to show. */
        transport_free(transport);
        shutdown(bufferevent_getfd(connection->stream), SHUT_WR);
        connection_enter(connection, CONNECTION_CLOSING);
        return;
    }
    connection->sent_early = 0;
    connection->unsent = connection_output_size(connection);
    if (is_partly_read) {
        connection_enter(connection, CONNECTION_CLOSING);
        connection_resume_reading(connection); /* the client may not read until it has sent all */
    } else {
        connection_enter(connection, CONNECTION_WRITING);
    }
}

void connection_refuse(struct connection *connection, const struct error *err)
{
    struct transport *transport = connection->transport;

    assert(connection->state == CONNECTION_READING);
    counter_add(COUNTER_CONNECTIONS_REFUSED, 1);
    if (transport->is_handed_over) { /* the handler waits for the body, and will write the reply */
        connection_enter(connection, CONNECTION_HANDLING);
        transport->parser.keeps_alive = false;
        transport_wake(transport, err);
        return;
    }
    exchange_reply_problem(&transport->exchange, err);
    log_event(LOG_INFO, "request", log_number("status", transport->exchange.status),
              log_text("code", problem_code(err->code)));
    connection_write_reply(connection, true);
}

void connection_refuse_overloaded(struct connection *connection)
{
    static const struct error no_room = {
        ERR_RATE_LIMITED, "the server has no room for this request now", .number = 1};

    connection_refuse(connection, &no_room);
}

/* Small requests may overdraw the budget, so that large ones cannot shut them out. */
static bool is_over_budget(const struct transport *transport)
{
    bool is_small = transport->charged <= 2 * SMALL_REQUEST;
    size_t limit = budget_limit(transport->budget);

    return budget_used(transport->budget) > (is_small ? 2 * limit : limit);
}

/* The handler gets a request once it is whole, and also after the head if the body must wait. */
static bool should_hand_over(const struct transport *transport)
{
    const struct parser *parser = &transport->parser;

    if (parser->stage == PARSED)
        return true;
    if (parser->stage == PARSING_HEAD || transport->is_handed_over)
        return false;
    return parser->announced_size > SMALL_REQUEST || parser->expects_continue;
}

static void hand_over(struct connection *connection)
{
    const struct connection_config *config = &connection->set->config;
    struct transport *transport = connection->transport;

    connection_enter(connection, CONNECTION_HANDLING);
    if (transport->is_handed_over) { /* it has had the head, and waits for the body */
        transport_wake(transport, NULL);
        return;
    }
    transport->is_handed_over = true;
    transport->exchange.is_body_pending = transport->parser.stage != PARSED;
    config->handle(config->server, transport);
}

/* Gives the number of bytes that it has taken. */
static size_t parse(struct connection *connection, struct bytes piece)
{
    struct transport *transport = connection->transport;
    size_t taken;
    struct error err;

    assert(connection->state == CONNECTION_READING);
    if (!parser_feed(&transport->parser, piece, &taken, &err)) {
        connection_refuse(connection, &err);
        return 0;
    }
    transport_charge(transport, taken);
    connection_extend_deadline(connection, taken);
    if (is_over_budget(transport))
        connection_refuse_overloaded(connection);
    else if (should_hand_over(transport))
        hand_over(connection);
    return taken;
}

void connection_parse_input(struct connection *connection)
{
    struct evbuffer *input = bufferevent_get_input(connection->stream);
    size_t size = MAX(evbuffer_get_contiguous_space(input), 1);
    struct bytes piece = {evbuffer_pullup(input, (ssize_t)size), size};

    evbuffer_drain(input, parse(connection, piece));
}

/* It stops short of the next request, and leaves the stream's end or failure to libevent. */
void connection_read_body(struct connection *connection)
{
    const struct transport *transport = connection->transport;
    size_t announced = transport->parser.announced_size;
    uint8_t block[BODY_BLOCK];

    assert(connection->state == CONNECTION_READING && connection_input_size(connection) == 0);
    if (!transport->is_handed_over || announced == SIZE_MAX ||
        bufferevent_openssl_get_ssl(connection->stream))
        return;

    size_t wanted = MIN(announced - body_size(transport->exchange.body), sizeof(block));
    ssize_t got = recv(bufferevent_getfd(connection->stream), block, wanted, MSG_DONTWAIT);
    struct bytes rest = {block, (size_t)MAX(got, 0)};

    while (rest.size && connection->state == CONNECTION_READING)
        rest = bytes_skip(rest, parse(connection, rest));
}

void connection_drop_request(struct connection *connection)
{
    struct transport *transport = connection->transport;

    if (!transport)
        return;
    if (!transport->is_handed_over) {
        transport_free(transport);
        return;
    }
    /* The handler still has the transport. connection_reply will free it. */
    transport->connection = NULL;
    activity_cancel(&transport->exchange.activity, CANCEL_DISCONNECTED);
    if (connection->state != CONNECTION_HANDLING)
        transport_wake_disconnected(transport);
}
