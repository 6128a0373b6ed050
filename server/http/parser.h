/* Reads one HTTP/1 request into an exchange, with llhttp. It does no I/O on the connection. */
#ifndef TARN_HTTP_PARSER_H
#define TARN_HTTP_PARSER_H

#include <llhttp.h>

#include "http/exchange.h"

enum parser_stage { PARSING_HEAD, PARSING_BODY, PARSED };

struct parser {
    enum parser_stage stage;

    /* These are known once the head has been read. */
    bool keeps_alive, is_http_1_0, expects_continue;
    size_t announced_size; /* of the body; SIZE_MAX if it comes in chunks */

    /* The rest is private. */
    llhttp_t llhttp;
    struct exchange *exchange;
    size_t max_body;
    size_t framing_size; /* bytes of head, chunk headers or trailers since the last progress */
    struct buf text;     /* the target, or the name or value of a header */
    struct error *err;   /* parser_feed's, for llhttp's callbacks */
};

void parser_begin(struct parser *parser, struct exchange *exchange, size_t max_body);
/*
 * Reads as far as the end of the present stage, and says how many bytes that took. Past the head it
 * touches nothing of the exchange but its body.
 */
MUST_USE bool parser_feed(struct parser *parser, struct bytes input, size_t *taken,
                          struct error *err);

#endif
