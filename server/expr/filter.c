#include "expr/filter.h"

#include <assert.h>
#include <string.h>

const char *comparison_symbol(enum comparison comparison)
{
    static const char *const symbols[] = {[COMPARE_EQUAL] = "=",
                                          [COMPARE_LESS] = "<",
                                          [COMPARE_LESS_EQUAL] = "<=",
                                          [COMPARE_GREATER] = ">",
                                          [COMPARE_GREATER_EQUAL] = ">="};

    assert(comparison != COMPARE_PREFIX);
    return symbols[comparison];
}

struct filter filter_not(struct arena *arena, struct filter term)
{
    return (struct filter){
        .kind = FILTER_NOT, .terms = arena_copy(arena, &term, sizeof(term)), .term_count = 1};
}

struct filter filter_compare(struct arena *arena, struct operand subject,
                             enum comparison comparison, struct operand object)
{
    return (struct filter){.kind = FILTER_COMPARE,
                           .subject = subject,
                           .comparison = comparison,
                           .objects = arena_copy(arena, &object, sizeof(object)),
                           .object_count = 1};
}

bool filter_of_symbol(struct arena *arena, const char *symbol, struct operand subject,
                      struct operand object, struct filter *filter)
{
    static const struct {
        const char *symbol;
        enum comparison comparison, mirrored;
        bool negated;
    } symbols[] = {
        {"=", COMPARE_EQUAL, COMPARE_EQUAL},
        {"==", COMPARE_EQUAL, COMPARE_EQUAL},
        {"<>", COMPARE_EQUAL, COMPARE_EQUAL, .negated = true},
        {"!=", COMPARE_EQUAL, COMPARE_EQUAL, .negated = true},
        {"<", COMPARE_LESS, COMPARE_GREATER},
        {"<=", COMPARE_LESS_EQUAL, COMPARE_GREATER_EQUAL},
        {">", COMPARE_GREATER, COMPARE_LESS},
        {">=", COMPARE_GREATER_EQUAL, COMPARE_LESS_EQUAL},
    };

    for (size_t i = 0; i < COUNT_OF(symbols); i++) {
        if (strcmp(symbols[i].symbol, symbol) != 0)
            continue;
        if (subject.kind != OPERAND_COLUMN && object.kind == OPERAND_COLUMN)
            *filter = filter_compare(arena, object, symbols[i].mirrored, subject);
        else
            *filter = filter_compare(arena, subject, symbols[i].comparison, object);
        if (symbols[i].negated)
            *filter = filter_not(arena, *filter);
        return true;
    }
    return false;
}

struct filter filter_between(struct arena *arena, struct operand subject, struct operand low,
                             struct operand high)
{
    struct filter *terms = ARENA_ARRAY(arena, struct filter, 2);

    terms[0] = filter_compare(arena, subject, COMPARE_GREATER_EQUAL, low);
    terms[1] = filter_compare(arena, subject, COMPARE_LESS_EQUAL, high);
    return (struct filter){.kind = FILTER_AND, .terms = terms, .term_count = 2};
}

bool filter_like(struct arena *arena, struct operand subject, struct operand pattern,
                 struct filter *filter, struct error *err)
{
    struct buf prefix = {.arena = arena};

    if (pattern.kind != OPERAND_LITERAL || pattern.literal.kind != LITERAL_STRING)
        return fail(err, ERR_INVALID_FILTER, "LIKE takes a string");
    if (pattern.literal.size)
        return fail(err, ERR_INVALID_FILTER, "LIKE takes no \\u0000; use starts_with");

    const char *rest = pattern.literal.text;
    for (; *rest && *rest != '%' && *rest != '_'; rest++) {
        if (*rest == '\\' && rest[1])
            rest++;
        buf_byte(&prefix, (uint8_t)*rest);
    }
    if (rest[strspn(rest, "%")])
        return fail(err, ERR_INVALID_FILTER,
                    "LIKE takes only a prefix, such as 'abc%%'; write \\_ and \\%% for _ and %%");
    pattern.literal.text = buf_string(&prefix);
    *filter = filter_compare(arena, subject, *rest ? COMPARE_PREFIX : COMPARE_EQUAL, pattern);
    return true;
}

bool filter_descend(struct arena *arena, const struct column **column, const char *name,
                    struct error *err)
{
    const struct column *parent = *column;

    if (parent->type.kind != TYPE_STRUCT)
        return fail(err, ERR_INVALID_FILTER, "\"%s\" is no struct, so it has no field \"%.255s\"",
                    column_path(arena, parent), name);
    *column = column_child(parent, text_fold(arena, name));
    if (*column)
        return true;
    if (parent->parent)
        return fail(err, ERR_INVALID_FILTER, "\"%s\" has no field \"%.255s\"",
                    column_path(arena, parent), name);
    return fail(err, ERR_INVALID_FILTER, "unknown column \"%.255s\"", name);
}
