#include "http/exchange.h"

#include <string.h>
#include <strings.h>

const char *exchange_header(const struct exchange *exchange, const char *name)
{
    for (size_t i = 0; i < exchange->header_count; i++)
        if (strcasecmp(exchange->headers[i].name, name) == 0)
            return exchange->headers[i].value;
    return NULL;
}

struct bytes exchange_body(const struct exchange *exchange)
{
    return body_bytes(exchange->body);
}

bool exchange_is_head(const struct exchange *exchange)
{
    return strcmp(exchange->method, "HEAD") == 0;
}

void exchange_add_header(struct exchange *exchange, const char *name, const char *value)
{
    *ARENA_PUSH(exchange->arena, exchange->reply_headers, exchange->reply_header_count) =
        (struct header){name, value};
}

void exchange_reply(struct exchange *exchange, int status, const char *type, struct bytes body)
{
    exchange->status = status;
    exchange->reply_body = body;
    exchange->reply_runs = (struct byte_runs){0};
    exchange->stream_size = 0;
    exchange->is_broken_off = exchange->has_sent_part;
    exchange_add_header(exchange, "Content-Type", type);
}
