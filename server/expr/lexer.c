#include "expr/lexer.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

#define DIGITS "0123456789"

/* A filter that was copied from a web page often has these in place of spaces. */
#define NO_BREAK_SPACE "\xc2\xa0"

static bool is_no_break_space(const char *text)
{
    return strncmp(text, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)) == 0;
}

static const char *skip_spaces(const char *text)
{
    while (isspace((uint8_t)*text) || is_no_break_space(text))
        text += isascii(*text) ? 1 : strlen(NO_BREAK_SPACE);
    return text;
}

static size_t word_size(const char *text)
{
    size_t size = 0;

    while (isalnum((uint8_t)text[size]) || text[size] == '_' ||
           (!isascii(text[size]) && !is_no_break_space(text + size)))
        size++;
    return size;
}

static size_t number_size(const char *text)
{
    size_t size = *text == '-' || *text == '+';
    size_t first_digit = text[size] == '.' ? size + 1 : size;

    if (!isdigit((uint8_t)text[first_digit]))
        return 0;
    size += strspn(text + size, DIGITS ".");
    if (tolower((uint8_t)text[size]) == 'e' && (text[size + 1] == '-' || text[size + 1] == '+'))
        size += 2;
    return size + word_size(text + size); /* so that 1x is one bad number, not two tokens */
}

static size_t symbol_size(const char *text)
{
    return strchr("(),.", *text) ? 1 : strspn(text, "<>=!");
}

/* Within quotes, a doubled quote stands for one. Gives NULL if the quote is never closed. */
static const char *find_closing_quote(const char *opening)
{
    const char *found = strchr(opening + 1, *opening);

    while (found && found[1] == *opening)
        found = strchr(found + 2, *opening);
    return found;
}

static bool lex_quoted(struct arena *arena, struct token *token, struct error *err)
{
    char quote = *token->start;
    const char *end = find_closing_quote(token->start);

    if (!end)
        return fail(err, ERR_INVALID_FILTER, "this %c is never closed", quote);

    char *text = arena_alloc(arena, (size_t)(end - token->start));
    token->kind = quote == '\'' ? TOKEN_STRING : TOKEN_QUOTED_NAME;
    token->text = text;
    token->end = end + 1;
    for (const char *c = token->start + 1; c < end; c += *c == quote ? 2 : 1)
        *text++ = *c;
    return true;
}

static size_t column_id_size(const char *text)
{
    return *text == '#' ? 1 + strspn(text + 1, DIGITS) : 0;
}

/* The tokens without quotes, in the order in which they are tried. A size of 0 is no match. */
static const struct {
    enum token_kind kind;
    size_t (*size)(const char *text);
} unquoted[] = {
    {TOKEN_NUMBER, number_size},
    {TOKEN_WORD, word_size},
    {TOKEN_SYMBOL, symbol_size},
    {TOKEN_COLUMN_ID, column_id_size},
};

static bool lex_token(struct arena *arena, struct token *token, struct error *err)
{
    const char *start = token->start;

    if (*start == '\0') {
        token->kind = TOKEN_END;
        token->text = "";
        token->end = start;
        return true;
    }
    if (*start == '\'' || *start == '"' || *start == '`')
        return lex_quoted(arena, token, err);
    for (size_t i = 0; i < COUNT_OF(unquoted); i++) {
        size_t size = unquoted[i].size(start);

        if (size > 0) {
            token->kind = unquoted[i].kind;
            token->text = arena_copy(arena, start, size);
            token->end = start + size;
            return true;
        }
    }
    return fail(err, ERR_INVALID_FILTER, "unexpected character %c", *start);
}

bool lex(struct arena *arena, const char *source, size_t limit, const struct token **tokens,
         struct error *err)
{
    struct token *list = NULL, *token;
    const char *counted = source;
    size_t count = 0, position = 1;

    do {
        if (count > limit)
            return fail(err, ERR_TOO_LARGE, "a filter has at most %zu words, values and signs",
                        limit);
        token = ARENA_PUSH(arena, list, count);
        token->start = skip_spaces(source);
        position += text_count_characters(
            (struct bytes){(const uint8_t *)counted, (size_t)(token->start - counted)});
        counted = token->start;
        token->position = position;
        if (!lex_token(arena, token, err))
            return fail_within(err, "position %zu", position);
        source = token->end;
    } while (token->kind != TOKEN_END);
    *tokens = list;
    return true;
}

bool token_is(const struct token *token, const char *text)
{
    return (token->kind == TOKEN_WORD || token->kind == TOKEN_SYMBOL) &&
           strcasecmp(token->text, text) == 0;
}

bool is_reserved_word(const char *word)
{
    static const char *const reserved[] = {
        "and", "between", "current_principal", "false", "in", "is", "like", "not", "null",
        "or",  "true"};

    for (size_t i = 0; i < COUNT_OF(reserved); i++)
        if (strcasecmp(word, reserved[i]) == 0)
            return true;
    return false;
}

void buf_identifier(struct buf *buf, const char *name)
{
    bool is_one_word = *name && !isdigit((uint8_t)*name) && word_size(name) == strlen(name);

    if (!is_one_word || is_reserved_word(name))
        buf_quoted(buf, '"', name);
    else
        buf_text(buf, name);
}
