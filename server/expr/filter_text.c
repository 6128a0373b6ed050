/*
 * A recursive descent parser of this grammar:
 *
 *   filter  = and {OR and}
 *   and     = unary {AND unary}
 *   unary   = NOT unary | "(" filter ")" | test
 *   test    = operand [symbol operand | IS [NOT] NULL | [NOT] IN list
 *                      | [NOT] BETWEEN operand AND operand | [NOT] LIKE string]
 *   list    = "(" operand {"," operand} ")" | attr
 *   operand = literal | name {"." name} | #id | current_principal | attr
 *   attr    = ATTR "(" string ")"
 *
 * A parse_ function fills the error when it fails. A take function only says whether it matched.
 */
#include "expr/filter_text.h"

#include "expr/lexer.h"

/* Enough for FILTER_MAX_VALUES typed literals with their commas. */
enum { MAX_TOKENS = 4 * FILTER_MAX_VALUES };

/* Where the text names a column. */
struct column_reference {
    const char *start, *end;
    const struct column *column;
};

struct parser {
    struct arena *arena;
    const struct column *schema;
    enum filter_dialect dialect;
    const struct token *next; /* after a failure, the token at fault */
    int depth, terms;
    struct column_reference *references;
    size_t reference_count;
    struct error *err;
};

static bool take(struct parser *parser, const char *text)
{
    if (!token_is(parser->next, text))
        return false;
    parser->next++;
    return true;
}

static bool unexpected(const struct parser *parser, const char *wanted)
{
    if (parser->next->kind == TOKEN_END)
        return fail(parser->err, ERR_INVALID_FILTER, "expected %s, but the filter ends", wanted);
    return fail(parser->err, ERR_INVALID_FILTER, "expected %s, but found %.*s", wanted,
                (int)MIN(parser->next->end - parser->next->start, 60), parser->next->start);
}

static bool expect(struct parser *parser, const char *text)
{
    return take(parser, text) || unexpected(parser, text);
}

static bool parse_path(struct parser *parser, const struct column **column)
{
    *column = parser->schema;
    do {
        if (parser->next->kind != TOKEN_WORD && parser->next->kind != TOKEN_QUOTED_NAME)
            return unexpected(parser, "a field's name");
        if (!filter_descend(parser->arena, column, parser->next->text, parser->err))
            return false;
        parser->next++;
    } while (take(parser, "."));
    return true;
}

static bool parse_column_id(struct parser *parser, const struct column **column)
{
    int64_t id;

    if (parser->dialect != DIALECT_STORED ||
        !integer_parse(parser->next->text + 1, 1, INT32_MAX, &id))
        return unexpected(parser, "a column");
    *column = column_by_id(parser->schema, (int)id);
    if (!*column)
        return unexpected(parser, "a column");
    parser->next++;
    return true;
}

static bool parse_column(struct parser *parser, struct operand *operand)
{
    const char *start = parser->next->start;
    bool parsed = parser->next->kind == TOKEN_COLUMN_ID ? parse_column_id(parser, &operand->column)
                                                        : parse_path(parser, &operand->column);

    if (!parsed)
        return false;
    operand->kind = OPERAND_COLUMN;
    *ARENA_PUSH(parser->arena, parser->references, parser->reference_count) =
        (struct column_reference){start, parser->next[-1].end, operand->column};
    return true;
}

static bool parse_caller(struct parser *parser, struct operand *operand)
{
    if (parser->dialect == DIALECT_QUERY)
        return fail(parser->err, ERR_INVALID_FILTER, "only a policy can use %s",
                    parser->next->text);
    if (take(parser, "current_principal")) {
        operand->kind = OPERAND_PRINCIPAL;
        return true;
    }
    parser->next += 2; /* parse_operand has seen `attr` and `(` */
    if (parser->next->kind != TOKEN_STRING)
        return unexpected(parser, "an attribute's name in single quotes");
    operand->kind = OPERAND_ATTRIBUTE;
    operand->literal.text = parser->next->text;
    parser->next++;
    return expect(parser, ")");
}

/* Takes a string with a word before it, such as DATE '2013-01-31' or X'00ff'. */
static bool take_prefixed_string(struct parser *parser, struct literal *literal)
{
    static const struct {
        const char *word;
        enum literal_kind kind;
    } prefixes[] = {{"date", LITERAL_TYPED},      {"time", LITERAL_TYPED},
                    {"timestamp", LITERAL_TYPED}, {"timestamptz", LITERAL_TYPED},
                    {"uuid", LITERAL_TYPED},      {"x", LITERAL_HEX}};
    const struct token *token = parser->next;

    if (token->kind != TOKEN_WORD || token[1].kind != TOKEN_STRING)
        return false;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (token_is(token, prefixes[i].word)) {
            *literal = (struct literal){prefixes[i].kind, token[1].text};
            parser->next += 2;
            return true;
        }
    }
    return false;
}

static bool take_literal(struct parser *parser, struct literal *literal)
{
    const struct token *token = parser->next;

    if (token->kind == TOKEN_STRING)
        *literal = (struct literal){LITERAL_STRING, token->text};
    else if (token->kind == TOKEN_NUMBER)
        *literal = (struct literal){LITERAL_NUMBER, token->text};
    else if (token_is(token, "true") || token_is(token, "false"))
        *literal = (struct literal){LITERAL_BOOLEAN, token->text};
    else if (token_is(token, "null"))
        *literal = (struct literal){LITERAL_NULL, token->text};
    else
        return take_prefixed_string(parser, literal);
    parser->next++;
    return true;
}

static bool parse_operand(struct parser *parser, struct operand *operand)
{
    const struct token *token = parser->next;
    bool is_call = token->kind == TOKEN_WORD && token_is(token + 1, "(");

    *operand = (struct operand){.kind = OPERAND_LITERAL, .position = token->position};
    if (take_literal(parser, &operand->literal))
        return true;
    if (token_is(token, "current_principal") || (is_call && token_is(token, "attr")))
        return parse_caller(parser, operand);
    if (token->kind == TOKEN_QUOTED_NAME || token->kind == TOKEN_COLUMN_ID)
        return parse_column(parser, operand);
    if (token->kind != TOKEN_WORD || is_reserved_word(token->text))
        return unexpected(parser, "a column or a value");
    if (is_call)
        return fail(parser->err, ERR_INVALID_FILTER, "a filter cannot call %.60s()", token->text);
    return parse_column(parser, operand);
}

static bool parse_object(struct parser *parser, struct filter *filter)
{
    return parse_operand(parser, ARENA_PUSH(parser->arena, filter->objects, filter->object_count));
}

static bool parse_in(struct parser *parser, struct operand subject, struct filter *filter)
{
    *filter =
        (struct filter){.kind = FILTER_COMPARE, .subject = subject, .comparison = COMPARE_EQUAL};
    if (token_is(parser->next, "attr")) /* IN attr('list') needs no parentheses */
        return parse_object(parser, filter);
    if (!expect(parser, "("))
        return false;
    do {
        if (!parse_object(parser, filter))
            return false;
    } while (take(parser, ","));
    return expect(parser, ")");
}

static bool parse_between(struct parser *parser, struct operand subject, struct filter *filter)
{
    struct operand low, high;

    if (!parse_operand(parser, &low))
        return false;
    if (!expect(parser, "AND") || !parse_operand(parser, &high))
        return false;
    *filter = filter_between(parser->arena, subject, low, high);
    return true;
}

static bool parse_like(struct parser *parser, struct operand subject, struct filter *filter)
{
    if (parser->next->kind != TOKEN_STRING)
        return unexpected(parser, "a pattern in single quotes");

    struct operand pattern = {.kind = OPERAND_LITERAL,
                              .literal = {LITERAL_STRING, parser->next->text},
                              .position = parser->next->position};
    if (!filter_like(parser->arena, subject, pattern, filter, parser->err))
        return false;
    parser->next++;
    return true;
}

static bool parse_comparison(struct parser *parser, struct operand subject, struct filter *filter)
{
    const struct token *symbol = parser->next++;
    struct operand object;

    if (!parse_operand(parser, &object))
        return false;
    if (filter_of_symbol(parser->arena, symbol->text, subject, object, filter))
        return true;
    parser->next = symbol;
    return unexpected(parser, "a comparison");
}

static bool may_be_boolean(struct operand operand)
{
    switch (operand.kind) {
    case OPERAND_COLUMN:
        return operand.column->type.kind == TYPE_BOOLEAN;
    case OPERAND_LITERAL:
        return operand.literal.kind == LITERAL_NULL || operand.literal.kind == LITERAL_BOOLEAN;
    default:
        return operand.kind == OPERAND_ATTRIBUTE;
    }
}

/* An operand that stands alone is compared with TRUE. */
static bool parse_bare(struct parser *parser, struct operand subject, struct filter *filter)
{
    struct operand truth = {.kind = OPERAND_LITERAL,
                            .literal = {LITERAL_BOOLEAN, "true"},
                            .position = subject.position};

    if (!may_be_boolean(subject))
        return unexpected(parser, "a comparison, IN, BETWEEN, LIKE or IS");
    *filter = filter_compare(parser->arena, subject, COMPARE_EQUAL, truth);
    return true;
}

static bool parse_test(struct parser *parser, struct filter *filter)
{
    struct operand subject;
    bool parsed;

    if (++parser->terms > FILTER_MAX_TERMS)
        return fail(parser->err, ERR_TOO_LARGE, "a filter has at most %d conditions; use IN",
                    FILTER_MAX_TERMS);
    if (!parse_operand(parser, &subject))
        return false;
    if (parser->next->kind == TOKEN_SYMBOL && !token_is(parser->next, ")"))
        return parse_comparison(parser, subject, filter);

    bool is_null_test = take(parser, "IS");
    bool negated = take(parser, "NOT");
    if (is_null_test) {
        *filter = (struct filter){.kind = FILTER_IS_NULL, .subject = subject};
        parsed = expect(parser, "NULL");
    } else if (take(parser, "IN")) {
        parsed = parse_in(parser, subject, filter);
    } else if (take(parser, "BETWEEN")) {
        parsed = parse_between(parser, subject, filter);
    } else if (take(parser, "LIKE")) {
        parsed = parse_like(parser, subject, filter);
    } else if (negated) {
        parsed = unexpected(parser, "IN, BETWEEN or LIKE");
    } else {
        parsed = parse_bare(parser, subject, filter);
    }
    if (parsed && negated)
        *filter = filter_not(parser->arena, *filter);
    return parsed;
}

static bool parse_junction(struct parser *parser, enum filter_kind kind, struct filter *filter);

static bool parse_unary(struct parser *parser, struct filter *filter)
{
    bool parsed;

    if (++parser->depth > FILTER_MAX_DEPTH)
        return fail(parser->err, ERR_TOO_LARGE, "a filter nests at most %d deep", FILTER_MAX_DEPTH);
    if (take(parser, "NOT")) {
        parsed = parse_unary(parser, filter);
        *filter = filter_not(parser->arena, *filter);
    } else if (take(parser, "(")) {
        parsed = parse_junction(parser, FILTER_OR, filter) && expect(parser, ")");
    } else {
        parsed = parse_test(parser, filter);
    }
    parser->depth--;
    return parsed;
}

/* Parses an OR of ANDs, or an AND of unary terms. A single term stands for itself. */
static bool parse_junction(struct parser *parser, enum filter_kind kind, struct filter *filter)
{
    *filter = (struct filter){.kind = kind};
    do {
        struct filter *term = ARENA_PUSH(parser->arena, filter->terms, filter->term_count);
        bool parsed = kind == FILTER_OR ? parse_junction(parser, FILTER_AND, term)
                                        : parse_unary(parser, term);

        if (!parsed)
            return false;
    } while (take(parser, kind == FILTER_OR ? "OR" : "AND"));
    if (filter->term_count == 1)
        *filter = filter->terms[0];
    return true;
}

static bool expect_end(const struct parser *parser)
{
    return parser->next->kind == TOKEN_END || unexpected(parser, "AND, OR or the end");
}

static bool parse(struct parser *parser, const char *text, struct filter *filter)
{
    if (!lex(parser->arena, text, MAX_TOKENS, &parser->next, parser->err))
        return false;
    if (!parse_junction(parser, FILTER_OR, filter) || !expect_end(parser))
        return fail_within(parser->err, "position %zu", parser->next->position);
    return true;
}

bool filter_parse(struct arena *arena, const struct column *schema, const char *text,
                  enum filter_dialect dialect, struct filter *filter, struct error *err)
{
    struct parser parser = {.arena = arena, .schema = schema, .dialect = dialect, .err = err};

    return parse(&parser, text, filter);
}

static void write_path(struct buf *out, const struct column *column)
{
    if (column->parent->parent) {
        write_path(out, column->parent);
        buf_byte(out, '.');
    }
    buf_identifier(out, column->name.text);
}

bool filter_translate(struct arena *arena, const struct column *schema, const char *text,
                      enum filter_dialect from, const char **translated, struct error *err)
{
    struct parser parser = {.arena = arena, .schema = schema, .dialect = from, .err = err};
    struct buf out = {.arena = arena};
    struct filter filter;

    if (!parse(&parser, text, &filter))
        return false;
    for (size_t i = 0; i < parser.reference_count; i++) {
        const struct column_reference *reference = &parser.references[i];
        /* In NOT"x"IN(1) only the quotes separate the words, so spaces must replace them. */
        bool joins_before = reference->start > text && reference->start[-1] >= 'A';
        bool joins_after = *reference->end >= 'A';

        buf_printf(&out, "%.*s%s", (int)(reference->start - text), text, joins_before ? " " : "");
        if (from == DIALECT_STORED)
            write_path(&out, reference->column);
        else
            buf_printf(&out, "#%d", reference->column->id);
        buf_text(&out, joins_after ? " " : "");
        text = reference->end;
    }
    buf_text(&out, text);
    *translated = buf_string(&out);
    return true;
}
