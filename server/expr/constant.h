/* Values as people send them in JSON, read as a column's type. */
#ifndef TARN_EXPR_CONSTANT_H
#define TARN_EXPR_CONSTANT_H

#include <jansson.h>

#include "expr/value.h"

struct constant {
    struct value value;
    /*
     * The one spelling that is stored: decimal digits, ISO 8601, hex for binary. NULL for NULL. A
     * string may go on past a NUL, as its value does.
     */
    const char *text;
};

/*
 * For a type that is not nested, and JSON that is not null. Only a float is rounded; whatever else
 * the type cannot hold is ERR_INVALID_ROW. A string stays borrowed from the JSON.
 */
MUST_USE bool constant_from_json(struct arena *arena, const json_t *json, struct type type,
                                 struct constant *constant, struct error *err);
/* Whether every client can take it: no NUL in text, and no time beyond the years 1 to 9999. */
bool constant_is_usual(struct constant constant, struct type type);
/* For a usual one: a new reference, which constant_from_json reads back. */
json_t *constant_to_json(struct constant constant, struct type type);

#endif
