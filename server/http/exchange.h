/*
 * One request and its reply. It belongs to the handler from its arrival until http_respond.
 *
 * A small body arrives with the head. Any other is left on the wire until the handler has seen who
 * is asking, and calls http_receive. Both calls are in server.h.
 */
#ifndef TARN_HTTP_EXCHANGE_H
#define TARN_HTTP_EXCHANGE_H

#include <llhttp.h> /* for the names of statuses */

#include "base/tasks.h"
#include "http/body.h"

struct header {
    const char *name, *value;
};

struct exchange {
    struct arena *arena;      /* freed once the reply has been sent */
    struct activity activity; /* cancelled if the client leaves */

    const char *client; /* its address */
    const char *method;
    const char *target; /* the path and query, not decoded */
    struct header *headers;
    size_t header_count;
    struct body *body;
    bool is_body_pending; /* the body did not arrive with the head */

    int status;
    struct header *reply_headers;
    size_t reply_header_count;
    struct bytes reply_body;
    /* Sent instead of the body if `size` is not 0. The descriptor lives as long as the arena. */
    struct {
        int fd;
        int64_t offset, size;
    } reply_file;
};

/* The first header of this name, in any case. NULL if the request has none. */
const char *exchange_header(const struct exchange *exchange, const char *name);
struct bytes exchange_body(const struct exchange *exchange);
/* The value is borrowed, and must never hold a client's text. */
void exchange_add_header(struct exchange *exchange, const char *name, const char *value);
/* The body is borrowed until the reply has been sent. */
void exchange_reply(struct exchange *exchange, int status, const char *type, struct bytes body);

#endif
