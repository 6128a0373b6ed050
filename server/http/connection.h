/*
 * Drives one connection from its socket's events and the clock. connection_state.h has its states.
 * For the event loop's thread.
 */
#ifndef TARN_HTTP_CONNECTION_H
#define TARN_HTTP_CONNECTION_H

#include "http/connection_state.h"

/* Takes over the stream, and begins to read a request. `client` is copied. */
struct connection *connection_open(struct connection_set *set, struct bufferevent *stream,
                                   const char *client);
/* Frees the connection. A request that the handler has is cancelled. */
void connection_close(struct connection *connection);
/* Refuses or closes it if it is past its deadline, or if its client has left. */
void connection_check(struct connection *connection, int64_t now);

/* The handler gives a transport back with one of these three. Its connection may have closed. */

/* Reads the pending body, and then wakes the handler. */
void connection_receive(struct transport *transport);
/* Sends a part of a stream, and then wakes the handler. */
void connection_send_part(struct transport *transport);
/* Sends the reply, if the client is still there, and frees the transport. */
void connection_reply(struct transport *transport, bool closes);

#endif
