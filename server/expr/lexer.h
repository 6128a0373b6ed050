/* Splits a filter's text into tokens, which point into that text. Pure. */
#ifndef TARN_EXPR_LEXER_H
#define TARN_EXPR_LEXER_H

#include "base/bytes.h"
#include "base/error.h"

enum token_kind {
    TOKEN_END,
    TOKEN_WORD,
    TOKEN_QUOTED_NAME,
    TOKEN_COLUMN_ID, /* like #3 */
    TOKEN_STRING,
    TOKEN_NUMBER,
    TOKEN_SYMBOL
};

struct token {
    enum token_kind kind;
    const char *text;        /* without quotes */
    const char *start, *end; /* in the source */
    size_t position;         /* in characters, from 1 */
};

/* The array ends with TOKEN_END. More than `limit` tokens are an error. */
MUST_USE bool lex(struct arena *arena, const char *source, size_t limit,
                  const struct token **tokens, struct error *err);

/* Whether a token is this keyword, in any case, or this symbol. */
bool token_is(const struct token *token, const char *text);
bool is_reserved_word(const char *word);
/* Writes a name so that it reads back as one, quoted only if it must be. */
void buf_identifier(struct buf *buf, const char *name);

#endif
