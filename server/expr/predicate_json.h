/* Writes a predicate as JSON, for a client that applies a filter and would rather not parse it. */
#ifndef TARN_EXPR_PREDICATE_JSON_H
#define TARN_EXPR_PREDICATE_JSON_H

#include "expr/predicate.h"

/* Gives a new reference to what proto/openapi.yaml calls a Predicate. */
json_t *predicate_to_json(struct arena *arena, const struct predicate *predicate);

#endif
