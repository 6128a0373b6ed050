/* Values as people send them in JSON, read as a column's type. */
#ifndef TARN_EXPR_CONSTANT_H
#define TARN_EXPR_CONSTANT_H

#include <jansson.h>

#include "expr/value.h"

struct constant {
    struct value value;
    /* The one spelling that is stored: decimal digits, ISO 8601, hex for binary. NULL for NULL. */
    const char *text;
};

/*
 * For a type that is not nested, and JSON that is not null. Only a float is rounded; whatever else
 * the type cannot hold is ERR_INVALID_ROW. A string stays borrowed from the JSON.
 */
MUST_USE bool constant_from_json(struct arena *arena, const json_t *json, struct type type,
                                 struct constant *constant, struct error *err);
/* A new reference, which constant_from_json reads back. */
json_t *constant_to_json(struct constant constant, struct type type);

#endif
