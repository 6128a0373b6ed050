/*
 * The request that a connection carries: parsing it, handing it to the handler, and queueing its
 * reply. None of these calls closes the connection. For the event loop's thread.
 */
#ifndef TARN_HTTP_CONNECTION_REQUEST_H
#define TARN_HTTP_CONNECTION_REQUEST_H

#include "http/connection_state.h"

void connection_begin_request(struct connection *connection);
/* Parses the first piece of the waiting input. It may hand the request over, or refuse it. */
void connection_parse_input(struct connection *connection);
/*
 * The same for a block of a large body, straight from the socket, once no input is waiting.
 * libevent 2.1 reads only 4 KiB on each turn of its loop.
 */
void connection_read_body(struct connection *connection);
/* Ends a request that is being read, and the connection after the reply. */
void connection_refuse(struct connection *connection, const struct error *err);
/* The same, for want of memory or of room for another connection. */
void connection_refuse_overloaded(struct connection *connection);
/* Queues a part of a stream. The handler is woken once it has gone. */
void connection_write_part(struct connection *connection);
/* Queues the exchange's reply. The output then owns the transport. */
void connection_write_reply(struct connection *connection, bool closes);
/* Lets go of the request, if there is one, because the connection is closing. */
void connection_drop_request(struct connection *connection);

#endif
