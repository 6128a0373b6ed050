#include "http/parser.h"

#include <string.h>

enum { MAX_HEAD_BYTES = 64 * 1024, MAX_HEADERS = 1000 };

static struct parser *parser_of(llhttp_t *llhttp)
{
    return CONTAINER_OF(llhttp, struct parser, llhttp);
}

/* A callback that fails sets the parser's error, and gives HPE_USER. */

/* Trailers come through the callbacks for headers too, and are dropped. */
static int on_text(llhttp_t *llhttp, const char *data, size_t size)
{
    struct parser *parser = parser_of(llhttp);

    if (parser->stage == PARSING_HEAD)
        buf_add(&parser->text, (struct bytes){(const uint8_t *)data, size});
    return HPE_OK;
}

static const char *take_text(struct parser *parser)
{
    struct buf *text = &parser->text;

    while (text->size && strchr(" \t", text->data[text->size - 1]))
        text->size--;

    const char *copy = arena_copy(text->arena, text->data, text->size);
    text->size = 0;
    return copy;
}

static struct header *add_header(struct exchange *exchange, const char *name)
{
    struct header *header = ARENA_PUSH(exchange->arena, exchange->headers, exchange->header_count);

    *header = (struct header){name, ""};
    return header;
}

/* In a target like http://host/path, the host counts before any Host header. */
static int on_target(llhttp_t *llhttp)
{
    struct exchange *exchange = parser_of(llhttp)->exchange;
    const char *target = take_text(parser_of(llhttp));

    exchange->target = target;

    if (strncasecmp(target, "http://", 7) != 0 && strncasecmp(target, "https://", 8) != 0)
        return HPE_OK;

    const char *host = strchr(target, '/') + 2;
    size_t size = strcspn(host, "/?");
    add_header(exchange, "Host")->value = arena_copy(exchange->arena, host, size);
    exchange->target =
        arena_printf(exchange->arena, "%s%s", host[size] == '/' ? "" : "/", host + size);
    return HPE_OK;
}

static int on_header_name(llhttp_t *llhttp)
{
    struct parser *parser = parser_of(llhttp);

    if (parser->stage != PARSING_HEAD)
        return HPE_OK;
    add_header(parser->exchange, take_text(parser));
    if (parser->exchange->header_count <= MAX_HEADERS)
        return HPE_OK;
    error_set(parser->err, ERR_INVALID_REQUEST, "a request has at most %d headers", MAX_HEADERS);
    return HPE_USER;
}

static int on_header_value(llhttp_t *llhttp)
{
    struct parser *parser = parser_of(llhttp);
    struct exchange *exchange = parser->exchange;

    if (parser->stage == PARSING_HEAD)
        exchange->headers[exchange->header_count - 1].value = take_text(parser);
    return HPE_OK;
}

static bool check_size(const struct parser *parser, uint64_t size)
{
    if (size > parser->max_body)
        return fail(parser->err, ERR_TOO_LARGE,
                    "a body is at most %zu MiB; upload a larger file in parts",
                    parser->max_body / MIB);
    return true;
}

static bool check_head(const struct parser *parser)
{
    const char *coding = exchange_header(parser->exchange, "Transfer-Encoding");

    if (parser->llhttp.http_major != 1)
        return fail(parser->err, ERR_INVALID_REQUEST, "this server speaks HTTP/1.1");
    if (coding && strcasecmp(coding, "chunked") != 0)
        return fail(parser->err, ERR_INVALID_REQUEST, "the only Transfer-Encoding is \"chunked\"");
    return check_size(parser, parser->llhttp.content_length);
}

static int on_head(llhttp_t *llhttp)
{
    struct parser *parser = parser_of(llhttp);
    const char *expect = exchange_header(parser->exchange, "Expect");

    llhttp->upgrade = false; /* Java's client offers h2c with every first request */
    parser->exchange->method = llhttp_method_name(llhttp->method);
    parser->keeps_alive = llhttp_should_keep_alive(llhttp);
    parser->is_http_1_0 = llhttp->http_minor == 0;
    parser->expects_continue =
        expect && strcasecmp(expect, "100-continue") == 0 && !parser->is_http_1_0;
    parser->announced_size = llhttp->flags & F_CHUNKED ? SIZE_MAX : llhttp->content_length;
    parser->stage = parser->announced_size ? PARSING_BODY : PARSED;
    return check_head(parser) ? HPE_PAUSED : HPE_USER;
}

static int on_chunk_header(llhttp_t *llhttp)
{
    const struct parser *parser = parser_of(llhttp);
    uint64_t size = MIN(llhttp->content_length, UINT32_MAX);

    return check_size(parser, body_size(parser->exchange->body) + size) ? HPE_OK : HPE_USER;
}

static int on_body(llhttp_t *llhttp, const char *data, size_t size)
{
    struct parser *parser = parser_of(llhttp);
    struct bytes bytes = {(const uint8_t *)data, size};

    return body_add(parser->exchange->body, bytes, parser->err) ? HPE_OK : HPE_USER;
}

static int on_end(llhttp_t *llhttp)
{
    struct parser *parser = parser_of(llhttp);

    parser->stage = PARSED;
    return body_finish(parser->exchange->body, parser->err) ? HPE_PAUSED : HPE_USER;
}

static const llhttp_settings_t callbacks = {
    .on_url = on_text,
    .on_url_complete = on_target,
    .on_header_field = on_text,
    .on_header_field_complete = on_header_name,
    .on_header_value = on_text,
    .on_header_value_complete = on_header_value,
    .on_headers_complete = on_head,
    .on_chunk_header = on_chunk_header,
    .on_body = on_body,
    .on_message_complete = on_end,
};

void parser_begin(struct parser *parser, struct exchange *exchange, size_t max_body)
{
    *parser =
        (struct parser){.exchange = exchange, .max_body = max_body, .text.arena = exchange->arena};
    llhttp_init(&parser->llhttp, HTTP_REQUEST, &callbacks);
}

bool parser_feed(struct parser *parser, struct bytes input, size_t *taken, struct error *err)
{
    const char *data = (const char *)input.data;
    size_t body_before = body_size(parser->exchange->body);
    size_t size = MIN(input.size, MAX_HEAD_BYTES - parser->framing_size);

    parser->err = err;
    err->code = ERR_NONE;

    llhttp_errno_t status = llhttp_execute(&parser->llhttp, data, size);
    if (err->code)
        return false;
    if (status != HPE_OK && status != HPE_PAUSED)
        return fail(err, ERR_INVALID_REQUEST, "the request is not valid HTTP/1.1: %s",
                    llhttp_get_error_reason(&parser->llhttp));
    *taken = status == HPE_OK ? size : (size_t)(llhttp_get_error_pos(&parser->llhttp) - data);
    llhttp_resume(&parser->llhttp);

    bool has_advanced = status == HPE_PAUSED || body_size(parser->exchange->body) > body_before;
    parser->framing_size = has_advanced ? 0 : parser->framing_size + *taken;
    if (parser->framing_size >= MAX_HEAD_BYTES)
        return fail(err, ERR_INVALID_REQUEST, "a request's headers are at most %d KiB",
                    MAX_HEAD_BYTES / 1024);
    return true;
}
