/* The text form of filters, by recursive descent. */
#include "expr/filter.h"

#include "expr/lexer.h"

/* Enough for FILTER_MAX_VALUES typed literals with their commas. */
enum { MAX_TOKENS = 4 * FILTER_MAX_VALUES };

/* Where the text names a column. */
struct reference {
    const char *start, *end;
    const struct column *column;
};

struct parser {
    struct arena *arena;
    const struct column *schema;
    enum filter_dialect dialect;
    const struct token *next; /* after a failure, the token at fault */
    int depth, terms;
    struct reference *references;
    size_t reference_count;
    struct error *err;
};

static bool take(struct parser *p, const char *text)
{
    bool found = token_is(p->next, text);

    p->next += found;
    return found;
}

static bool unexpected(const struct parser *p, const char *wanted)
{
    if (p->next->kind == TOKEN_END)
        return fail(p->err, ERR_INVALID_FILTER, "expected %s, but the filter ends", wanted);
    return fail(p->err, ERR_INVALID_FILTER, "expected %s, but found %.*s", wanted,
                (int)MIN(p->next->end - p->next->start, 60), p->next->start);
}

static bool expect(struct parser *p, const char *text)
{
    return take(p, text) || unexpected(p, text);
}

static bool parse_path(struct parser *p, const struct column **column)
{
    *column = p->schema;
    do {
        if (p->next->kind != TOKEN_WORD && p->next->kind != TOKEN_QUOTED_NAME)
            return unexpected(p, "a field's name");
        if (!filter_descend(p->arena, column, p->next->text, p->err))
            return false;
        p->next++;
    } while (take(p, "."));
    return true;
}

static bool parse_column_id(struct parser *p, const struct column **column)
{
    int64_t id;

    if (p->dialect != DIALECT_STORED || !integer_parse(p->next->text + 1, 1, INT32_MAX, &id) ||
        !(*column = column_by_id(p->schema, (int)id)))
        return unexpected(p, "a column");
    p->next++;
    return true;
}

static bool parse_column(struct parser *p, struct operand *operand)
{
    const char *start = p->next->start;

    operand->kind = OPERAND_COLUMN;
    if (!(p->next->kind == TOKEN_COLUMN_ID ? parse_column_id : parse_path)(p, &operand->column))
        return false;
    *ARENA_PUSH(p->arena, p->references, p->reference_count) =
        (struct reference){start, p->next[-1].end, operand->column};
    return true;
}

static bool parse_caller(struct parser *p, struct operand *operand)
{
    if (p->dialect == DIALECT_QUERY)
        return fail(p->err, ERR_INVALID_FILTER, "only a policy can use %s", p->next->text);
    if (take(p, "current_principal")) {
        operand->kind = OPERAND_PRINCIPAL;
        return true;
    }
    p->next += 2;
    if (p->next->kind != TOKEN_STRING)
        return unexpected(p, "an attribute's name in single quotes");
    operand->kind = OPERAND_ATTRIBUTE;
    operand->literal.text = p->next++->text;
    return expect(p, ")");
}

static bool take_literal(struct parser *p, struct literal *literal)
{
    static const char *const type_words[] = {"date", "time", "timestamp", "timestamptz", "uuid"};
    const struct token *token = p->next;
    bool labels_string = token->kind == TOKEN_WORD && token[1].kind == TOKEN_STRING, typed = false;

    for (size_t i = 0; labels_string && i < COUNT_OF(type_words); i++)
        typed |= token_is(token, type_words[i]);

    if (typed || (labels_string && token_is(token, "x")))
        *literal = (struct literal){typed ? LITERAL_TYPED : LITERAL_HEX, (++token)->text};
    else if (token->kind == TOKEN_STRING)
        *literal = (struct literal){LITERAL_STRING, token->text};
    else if (token->kind == TOKEN_NUMBER)
        *literal = (struct literal){LITERAL_NUMBER, token->text};
    else if (token_is(token, "true") || token_is(token, "false"))
        *literal = (struct literal){LITERAL_BOOLEAN, token->text};
    else if (token_is(token, "null"))
        *literal = (struct literal){LITERAL_NULL, token->text};
    else
        return false;
    p->next = token + 1;
    return true;
}

static bool parse_operand(struct parser *p, struct operand *operand)
{
    const struct token *token = p->next;
    bool call = token->kind == TOKEN_WORD && token_is(token + 1, "(");

    *operand = (struct operand){OPERAND_LITERAL, .position = token->position};
    if (take_literal(p, &operand->literal))
        return true;
    if (token_is(token, "current_principal") || (call && token_is(token, "attr")))
        return parse_caller(p, operand);
    if (token->kind == TOKEN_QUOTED_NAME || token->kind == TOKEN_COLUMN_ID)
        return parse_column(p, operand);
    if (token->kind != TOKEN_WORD || is_reserved_word(token->text))
        return unexpected(p, "a column or a value");
    if (call)
        return fail(p->err, ERR_INVALID_FILTER, "a filter cannot call %.60s()", token->text);
    return parse_column(p, operand);
}

static bool parse_in(struct parser *p, struct operand subject, struct filter *filter)
{
    bool bare = token_is(p->next, "attr"); /* IN attr('list') needs no parentheses */

    *filter = (struct filter){FILTER_COMPARE, .subject = subject, .comparison = COMPARE_EQUAL};
    if (!bare && !expect(p, "("))
        return false;
    do {
        if (!parse_operand(p, ARENA_PUSH(p->arena, filter->objects, filter->object_count)))
            return false;
    } while (!bare && take(p, ","));
    return bare || expect(p, ")");
}

static bool parse_between(struct parser *p, struct operand subject, struct filter *filter)
{
    struct operand low, high;

    if (!parse_operand(p, &low) || !expect(p, "AND") || !parse_operand(p, &high))
        return false;
    *filter = filter_between(p->arena, subject, low, high);
    return true;
}

static bool parse_like(struct parser *p, struct operand subject, struct filter *filter)
{
    if (p->next->kind != TOKEN_STRING)
        return unexpected(p, "a pattern in single quotes");

    struct operand pattern = {OPERAND_LITERAL, .literal = {LITERAL_STRING, p->next->text},
                              .position = p->next->position};
    if (!filter_like(p->arena, subject, pattern, filter, p->err))
        return false;
    p->next++;
    return true;
}

static bool parse_comparison(struct parser *p, struct operand subject, struct filter *filter)
{
    const struct token *symbol = p->next++;
    struct operand object;

    if (!parse_operand(p, &object))
        return false;
    if (filter_of_symbol(p->arena, symbol->text, subject, object, filter))
        return true;
    p->next = symbol;
    return unexpected(p, "a comparison");
}

/* An operand that stands alone is a boolean. */
static bool parse_bare(struct parser *p, struct operand subject, struct filter *filter)
{
    struct operand truth = {OPERAND_LITERAL, .literal = {LITERAL_BOOLEAN, "true"},
                            .position = subject.position};

    if (subject.column
            ? subject.column->type.kind != TYPE_BOOLEAN
            : subject.kind == OPERAND_PRINCIPAL || subject.literal.kind > LITERAL_BOOLEAN)
        return unexpected(p, "a comparison, IN, BETWEEN, LIKE or IS");
    *filter = filter_compare(p->arena, subject, COMPARE_EQUAL, truth);
    return true;
}

static bool parse_test(struct parser *p, struct filter *filter)
{
    struct operand subject;
    bool parsed;

    if (++p->terms > FILTER_MAX_TERMS)
        return fail(p->err, ERR_TOO_LARGE, "a filter has at most %d conditions; use IN",
                    FILTER_MAX_TERMS);
    if (!parse_operand(p, &subject))
        return false;
    if (p->next->kind == TOKEN_SYMBOL && !token_is(p->next, ")"))
        return parse_comparison(p, subject, filter);

    bool is = take(p, "IS"), negated = take(p, "NOT");
    if (is) {
        *filter = (struct filter){FILTER_IS_NULL, .subject = subject};
        parsed = expect(p, "NULL");
    } else if (take(p, "IN")) {
        parsed = parse_in(p, subject, filter);
    } else if (take(p, "BETWEEN")) {
        parsed = parse_between(p, subject, filter);
    } else if (take(p, "LIKE")) {
        parsed = parse_like(p, subject, filter);
    } else {
        parsed = negated ? unexpected(p, "IN, BETWEEN or LIKE") : parse_bare(p, subject, filter);
    }
    if (parsed && negated)
        *filter = filter_not(p->arena, *filter);
    return parsed;
}

static bool parse_junction(struct parser *p, enum filter_kind kind, struct filter *filter);

static bool parse_unary(struct parser *p, struct filter *filter)
{
    bool parsed;

    if (++p->depth > FILTER_MAX_DEPTH)
        return fail(p->err, ERR_TOO_LARGE, "a filter nests at most %d deep", FILTER_MAX_DEPTH);
    if (take(p, "NOT")) {
        parsed = parse_unary(p, filter);
        *filter = filter_not(p->arena, *filter);
    } else if (take(p, "(")) {
        parsed = parse_junction(p, FILTER_OR, filter) && expect(p, ")");
    } else {
        parsed = parse_test(p, filter);
    }
    p->depth--;
    return parsed;
}

/* An OR of ANDs, or an AND of what binds tighter. */
static bool parse_junction(struct parser *p, enum filter_kind kind, struct filter *filter)
{
    *filter = (struct filter){.kind = kind};
    do {
        struct filter *term = ARENA_PUSH(p->arena, filter->terms, filter->term_count);

        if (!(kind == FILTER_OR ? parse_junction(p, FILTER_AND, term) : parse_unary(p, term)))
            return false;
    } while (take(p, kind == FILTER_OR ? "OR" : "AND"));
    if (filter->term_count == 1)
        *filter = filter->terms[0];
    return true;
}

static bool parse(struct parser *p, const char *text, struct filter *filter)
{
    if (!lex(p->arena, text, MAX_TOKENS, &p->next, p->err))
        return false;
    if (parse_junction(p, FILTER_OR, filter) &&
        (p->next->kind == TOKEN_END || unexpected(p, "AND, OR or the end")))
        return true;
    return fail_within(p->err, "position %zu", p->next->position);
}

bool filter_parse(struct arena *arena, const struct column *schema, const char *text,
                  enum filter_dialect dialect, struct filter *filter, struct error *err)
{
    return parse(&(struct parser){arena, schema, dialect, .err = err}, text, filter);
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
    struct parser p = {arena, schema, from, .err = err};
    struct buf out = {.arena = arena};
    struct filter filter;

    if (!parse(&p, text, &filter))
        return false;
    for (size_t i = 0; i < p.reference_count; i++) {
        const struct reference *reference = &p.references[i];
        /* Quotes may be all that parts a name from its neighbours: NOT"x"IN(1). */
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
