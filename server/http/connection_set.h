/*
 * The open connections. The set limits their number, and checks their deadlines on a timer. For the
 * event loop's thread.
 */
#ifndef TARN_HTTP_CONNECTION_SET_H
#define TARN_HTTP_CONNECTION_SET_H

#include "http/connection_state.h"

/* Freeing `arena` closes them all. */
struct connection_set *connection_set_new(struct arena *arena, struct event_base *base,
                                          const struct connection_config *config);
/* Takes over the stream. `client` is copied. */
void connection_set_add(struct connection_set *set, struct bufferevent *stream, const char *client);

#endif
