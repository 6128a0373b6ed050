/* What a filter means, for a client that applies it and would rather not parse it. */
#ifndef TARN_EXPR_PREDICATE_JSON_H
#define TARN_EXPR_PREDICATE_JSON_H

#include "expr/predicate.h"

/* As the OpenAPI file's Predicate. A new reference. */
json_t *predicate_to_json(struct arena *arena, const struct predicate *predicate);

#endif
