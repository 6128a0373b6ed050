/*
 * The open connections. Each carries one request at a time, and is kept within the limits: how many
 * there are, how much they hold, and how slow they may be. For the loop's thread alone.
 */
#ifndef TARN_HTTP_CONNECTION_H
#define TARN_HTTP_CONNECTION_H

#include <event2/bufferevent.h>

#include "http/transport.h"

struct connection_limits {
    size_t connections, body;
    int64_t patience; /* how far a client may fall behind the least rate */
};

struct connection_config {
    struct connection_limits limits;
    struct budget *budget;
    const char *scratch; /* a directory for large bodies */
    /* Takes a request over. It gives it back through connection_reply. */
    void (*handle)(struct transport *transport, void *argument);
    void *argument;
};

struct connections;

/* Freeing `arena` closes them all. */
struct connections *connections_new(struct arena *arena, struct event_base *base,
                                    const struct connection_config *config);
/* Takes over the stream. `client` is copied. */
void connections_add(struct connections *all, struct bufferevent *stream, const char *client);

/* Reads the pending body, and then wakes the transport's receiver. */
void connection_receive(struct transport *transport);
/* Sends the reply, if the client is still there, and frees the transport. */
void connection_reply(struct transport *transport, bool closes);

#endif
