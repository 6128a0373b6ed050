/* One request and its reply. It belongs to the handler from its arrival until http_respond. */
#ifndef TARN_HTTP_EXCHANGE_H
#define TARN_HTTP_EXCHANGE_H

#include "base/bytes.h"

enum http_status {
    HTTP_STATUS_OK = 200,
    HTTP_STATUS_CREATED = 201,
    HTTP_STATUS_PARTIAL = 206,
    HTTP_STATUS_FIRST_SERVER_ERROR = 500
};

struct header {
    const char *name, *value;
};

struct exchange {
    struct arena *arena; /* freed once the reply has been sent */

    const char *client; /* its address */
    const char *method;
    const char *target; /* the path and query, not decoded */
    struct header *headers;
    size_t header_count;

    int status;
    struct header *reply_headers;
    size_t reply_header_count;
    struct bytes reply_body;
    /* Sent instead of the body if `size` is not 0. The descriptor must live as long as the arena.
     */
    struct {
        int fd;
        int64_t offset, size;
    } reply_file;

    struct transport *transport;
};

/* NULL if the request has none. */
const char *exchange_header(const struct exchange *exchange, const char *name);
struct bytes exchange_body(struct exchange *exchange);
/* The value is borrowed, and must never hold a client's text. */
void exchange_add_header(struct exchange *exchange, const char *name, const char *value);
void exchange_reply(struct exchange *exchange, int status, const char *type, struct bytes body);
/* The bytes of requests and replies that the whole server holds. */
size_t http_buffered(const struct exchange *exchange);
/* Hands the exchange back, exactly once, from any thread. */
void http_respond(struct exchange *exchange);

#endif
