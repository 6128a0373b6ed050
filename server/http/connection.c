#include "http/connection.h"

#include <assert.h>
#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

#include "http/connection_request.h"

/* Reading goes on while a request is handled, to see the client leave, but only this far. */
#define MAX_READ_AHEAD (16 * KIB)

void connection_close(struct connection *connection)
{
    connection_drop_request(connection);
    bufferevent_free(connection->stream);
    TAILQ_REMOVE(&connection->set->list, connection, link);
    connection->set->count--;
    free(connection);
}

/* A refused client gets time to finish sending, but for no more bytes than a body may have. */
static void discard_input(struct connection *connection)
{
    size_t size = connection_input_size(connection);

    evbuffer_drain(bufferevent_get_input(connection->stream), size);
    connection->discarded += size;
    if (connection->discarded <= connection->set->config.limits.body)
        connection_extend_deadline(connection, size);
}

/*
 * Tells whether a client whose input has ended has left. It may only have shut its sending side, as
 * netcat does. So it is sent the "H" that every reply begins with, which a closed socket answers
 * with a reset. With no events asked for, poll reports only such an error or a hang-up.
 */
static bool probe_client(struct connection *connection)
{
    int fd = bufferevent_getfd(connection->stream);

    assert(connection->state == CONNECTION_HANDLING && connection->has_input_ended);
    if (!connection->sent_early && connection_output_size(connection) == 0)
        connection->sent_early = send(fd, "H", 1, 0) == 1;
    return poll(&(struct pollfd){.fd = fd}, 1, 0) > 0;
}

/* Whether there is nothing left to do for a client whose input has ended. */
static bool is_finished(struct connection *connection)
{
    if (connection->state == CONNECTION_HANDLING)
        return probe_client(connection);
    if (connection->state == CONNECTION_STREAMING)
        return false;
    return connection->state == CONNECTION_READING || connection_output_size(connection) == 0;
}

/* Takes the connection as far as its input allows. It may close it. */
static void advance(struct connection *connection)
{
    if (connection->state == CONNECTION_IDLE && connection_input_size(connection) > 0)
        connection_begin_request(connection);
    while (connection->state == CONNECTION_READING && connection_input_size(connection) > 0)
        connection_parse_input(connection);
    if (connection->state == CONNECTION_READING)
        connection_read_body(connection);
    if (connection->state == CONNECTION_CLOSING)
        discard_input(connection);
    if (connection_input_size(connection) > MAX_READ_AHEAD)
        bufferevent_disable(connection->stream, EV_READ);
    else
        connection_resume_reading(connection);
    if (connection->has_input_ended && is_finished(connection))
        connection_close(connection);
}

static void on_read(struct bufferevent *stream, void *connection)
{
    (void)stream;
    advance(connection);
}

static void on_written(struct bufferevent *stream, void *argument)
{
    struct connection *connection = argument;

    if (connection_output_size(connection) > 0)
        return;
    if (connection->state == CONNECTION_STREAMING) {
        connection_enter(connection, CONNECTION_HANDLING);
        transport_wake(connection->transport, NULL);
    }
    if (connection->state == CONNECTION_WRITING)
        connection_enter(connection,
                         connection->is_last_reply ? CONNECTION_CLOSING : CONNECTION_IDLE);
    if (connection->state == CONNECTION_CLOSING) /* the client reads to the end, and then closes */
        shutdown(bufferevent_getfd(stream), SHUT_WR);
    advance(connection);
}

static void on_event(struct bufferevent *stream, short events, void *argument)
{
    struct connection *connection = argument;

    if (events & BEV_EVENT_CONNECTED) /* the end of a TLS handshake */
        return;
    /* Only a plain connection is kept once its input ends: probe_client cannot write under TLS. */
    if (events != (BEV_EVENT_READING | BEV_EVENT_EOF) || bufferevent_openssl_get_ssl(stream)) {
        connection_close(connection);
        return;
    }
    connection->has_input_ended = true;
    advance(connection);
}

struct connection *connection_open(struct connection_set *set, struct bufferevent *stream,
                                   const char *client)
{
    struct connection *connection = or_abort(malloc(sizeof(*connection)));

    *connection = (struct connection){.set = set, .stream = stream, .state = CONNECTION_IDLE};
    snprintf(connection->client, sizeof(connection->client), "%s", client);
    TAILQ_INSERT_TAIL(&set->list, connection, link);
    set->count++;
    bufferevent_setcb(stream, on_read, on_written, on_event, connection);
    bufferevent_enable(stream, EV_READ | EV_WRITE);
    connection_begin_request(connection);
    return connection;
}

void connection_receive(struct transport *transport)
{
    static const char go_on[] = "HTTP/1.1 100 Continue\r\n\r\n";
    struct connection *connection = transport->connection;

    if (!connection) {
        transport_wake_disconnected(transport);
        return;
    }
    if (transport->parser.expects_continue && !connection->has_input_ended)
        bufferevent_write(connection->stream, go_on, sizeof(go_on) - 1);
    connection_enter(connection, CONNECTION_READING);
    advance(connection);
}

void connection_send_part(struct transport *transport)
{
    if (transport->connection)
        connection_write_part(transport->connection);
    else
        transport_wake_disconnected(transport);
}

/* It ends with a reset, which even a client that reads to the end of the connection can tell. */
static void break_off(struct connection *connection)
{
    const struct linger not_at_all = {.l_onoff = 1};

    setsockopt(bufferevent_getfd(connection->stream), SOL_SOCKET, SO_LINGER, &not_at_all,
               sizeof(not_at_all));
    connection_close(connection);
}

void connection_reply(struct transport *transport, bool closes)
{
    struct connection *connection = transport->connection;

    if (!connection || transport->exchange.is_broken_off) {
        if (connection)
            break_off(connection);
        transport_free(transport);
        return;
    }
    assert(connection->state == CONNECTION_HANDLING);
    connection_write_reply(connection, closes);
}

static void check_reading(struct connection *connection, int64_t now)
{
    static const struct error too_slow = {ERR_TOO_SLOW, "the request came too slowly"};
    struct error err;

    if (!activity_check(&connection->transport->exchange.activity, &err))
        connection_refuse(connection, &err);
    else if (connection->deadline < now)
        connection_refuse(connection, &too_slow);
}

static void count_sent_bytes(struct connection *connection)
{
    size_t unsent = connection_output_size(connection);

    connection_extend_deadline(connection, connection->unsent - unsent);
    connection->unsent = unsent;
}

void connection_check(struct connection *connection, int64_t now)
{
    if (connection->state == CONNECTION_READING) {
        check_reading(connection, now);
        return;
    }
    if (connection->state == CONNECTION_HANDLING) {
        if (connection->has_input_ended && probe_client(connection))
            connection_close(connection);
        return;
    }
    if (connection->state == CONNECTION_WRITING || connection->state == CONNECTION_STREAMING)
        count_sent_bytes(connection);
    if (connection->state == CONNECTION_STREAMING) {
        if (connection->deadline < now ||
            activity_is_cancelled(&connection->transport->exchange.activity))
            break_off(connection);
        return;
    }
    if (connection->deadline < now)
        connection_close(connection);
}
