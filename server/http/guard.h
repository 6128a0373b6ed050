/*
 * Keeps connections within their limits: how many there are, how much they hold, and how slow they
 * may be. evhttp 2.1 has no hooks for that, so the guard watches each connection's buffers, and
 * takes a connection away from evhttp in order to refuse it. For the loop's thread alone.
 */
#ifndef TARN_HTTP_GUARD_H
#define TARN_HTTP_GUARD_H

#include <event2/bufferevent.h>
#include <event2/http.h>

#include "base/arena.h"

struct guard_limits {
    size_t connections, body, buffered;
    int64_t patience; /* how far a client may fall behind the least rate */
};

struct guard;

/* It must outlive the evhttp whose connections it watches. */
struct guard *guard_new(struct arena *arena, struct event_base *base, struct guard_limits limits);
/* For each new connection, before evhttp gets it. */
void guard_watch(struct guard *guard, struct bufferevent *stream);

/* A request has been read whole. Its connection is left alone until the reply. */
void guard_on_request(struct guard *guard, struct evhttp_request *request);
/* Call it just before evhttp_send_reply. */
void guard_on_reply(struct guard *guard, struct evhttp_request *request);

/* Counts bytes that are held for a request outside its connection. Negative gives them back. */
void guard_hold(struct guard *guard, ssize_t bytes);
/* All that is held. Any thread may ask. */
size_t guard_held(const struct guard *guard);
/* Whether so much is held that no request should be begun. */
bool guard_is_full(const struct guard *guard);

#endif
