/* Reads the constants of filters as values of a column's type, without rounding. Pure. */
#ifndef TARN_EXPR_LITERAL_H
#define TARN_EXPR_LITERAL_H

#include <jansson.h>

#include "expr/value.h"

/* The kinds from LITERAL_STRING on are written in quotes. */
enum literal_kind {
    LITERAL_NULL,
    LITERAL_BOOLEAN,
    LITERAL_NUMBER,
    LITERAL_STRING, /* stands for a value of any type, as in SQL */
    LITERAL_TYPED,  /* DATE '...' and the like: never compared as text */
    LITERAL_HEX
};

struct literal {
    enum literal_kind kind;
    const char *text;
    size_t size; /* set only for a string that may hold a NUL; otherwise 0 */
};

/* Takes a scalar or {"hex": "00ff"}, and may borrow its text. False for anything else. */
MUST_USE bool literal_from_json(struct arena *arena, const json_t *json, struct literal *literal);

/*
 * Finds the range of the values of `type` that equal a literal, which must not be NULL. If the
 * literal falls between two values, the range is empty and lies there: 1.5 gives [2, 2) among the
 * integers. A literal of another type is ERR_INVALID_FILTER.
 */
MUST_USE bool literal_locate(struct arena *arena, struct literal literal, struct type type,
                             struct range *equal, struct error *err);

#endif
