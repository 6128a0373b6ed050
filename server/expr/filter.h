/* A filter as it was written. The text and JSON forms give one tree; predicate.h gives it meaning.
 */
#ifndef TARN_EXPR_FILTER_H
#define TARN_EXPR_FILTER_H

#include "expr/column.h"
#include "expr/literal.h"

enum { FILTER_MAX_DEPTH = 64, FILTER_MAX_TERMS = 10000, FILTER_MAX_VALUES = 100000 };

enum operand_kind { OPERAND_COLUMN, OPERAND_LITERAL, OPERAND_ATTRIBUTE, OPERAND_PRINCIPAL };

struct operand {
    enum operand_kind kind;
    const struct column *column;
    struct literal literal; /* an attribute's name is its text */
    size_t position;        /* in characters from 1; 0 in the JSON form */
};

/* `<>`, IN, BETWEEN and LIKE are all written with these. */
enum comparison {
    COMPARE_EQUAL,
    COMPARE_LESS,
    COMPARE_LESS_EQUAL,
    COMPARE_GREATER,
    COMPARE_GREATER_EQUAL,
    COMPARE_PREFIX
};

/* For any but COMPARE_PREFIX. */
const char *comparison_symbol(enum comparison comparison);

enum filter_kind { FILTER_AND, FILTER_OR, FILTER_NOT, FILTER_IS_NULL, FILTER_COMPARE };

struct filter {
    enum filter_kind kind;
    struct filter *terms; /* of AND, OR and NOT */
    size_t term_count;
    struct operand subject;
    enum comparison comparison;
    struct operand *objects; /* the comparison holds if it does for any of them */
    size_t object_count;
};

enum filter_dialect {
    DIALECT_QUERY,
    DIALECT_POLICY, /* adds attr('name') and current_principal */
    DIALECT_STORED  /* a policy whose columns are ids, like #3, so that it follows renames */
};

MUST_USE bool filter_parse(struct arena *arena, const struct column *schema, const char *text,
                           enum filter_dialect dialect, struct filter *filter, struct error *err);
/* Turns a policy's text into its stored form, or back. Only the column references change. */
MUST_USE bool filter_translate(struct arena *arena, const struct column *schema, const char *text,
                               enum filter_dialect from, const char **translated,
                               struct error *err);
/* A string is parsed as the text form. */
MUST_USE bool filter_from_json(struct arena *arena, const struct column *schema, json_t *json,
                               struct filter *filter, struct error *err);

/* What the two parsers share. */

struct filter filter_not(struct arena *arena, struct filter term);
struct filter filter_compare(struct arena *arena, struct operand subject,
                             enum comparison comparison, struct operand object);
/* False if `symbol` is none of = == <> != < <= > >=. */
MUST_USE bool filter_of_symbol(struct arena *arena, const char *symbol, struct operand subject,
                               struct operand object, struct filter *filter);
struct filter filter_between(struct arena *arena, struct operand subject, struct operand low,
                             struct operand high);
MUST_USE bool filter_like(struct arena *arena, struct operand subject, struct operand pattern,
                          struct filter *filter, struct error *err);
/* Moves `*column` from a schema's root, or from a struct, to the child with that name. */
MUST_USE bool filter_descend(struct arena *arena, const struct column **column, const char *name,
                             struct error *err);

#endif
