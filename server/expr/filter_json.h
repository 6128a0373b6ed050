/* The JSON form of filters, for programs that would rather not quote. Pure. */
#ifndef TARN_EXPR_FILTER_JSON_H
#define TARN_EXPR_FILTER_JSON_H

#include "expr/filter.h"

/* A JSON string is parsed as the text form. The filter borrows from the JSON and the schema. */
MUST_USE bool filter_from_json(struct arena *arena, const struct column *schema, json_t *json,
                               struct filter *filter, struct error *err);

#endif
