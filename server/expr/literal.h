/* Reads the constants of filters as values of a column's type, without rounding. */
#ifndef TARN_EXPR_LITERAL_H
#define TARN_EXPR_LITERAL_H

#include <jansson.h>

#include "expr/value.h"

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
    size_t size; /* of a string that may hold a NUL; otherwise 0 */
};

/* A scalar, or {"hex": "00ff"}. */
MUST_USE bool literal_from_json(struct arena *arena, const json_t *json, struct literal *literal);

/*
 * Finds the values of `type` that equal a literal, which is not NULL. The range is empty where
 * the literal falls between two, as 1.5 does among integers; it still marks the place.
 */
MUST_USE bool literal_locate(struct arena *arena, struct literal literal, struct type type,
                             struct range *equal, struct error *err);

#endif
