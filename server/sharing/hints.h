/*
 * A Delta Sharing query's hints, as a predicate to prune by. Pure.
 *
 * The client filters the rows itself, so the predicate may hold for too many but never for too
 * few. NOT is pushed down to the tests first, and then a test that is not understood counts as
 * true.
 */
#ifndef TARN_SHARING_HINTS_H
#define TARN_SHARING_HINTS_H

#include "base/json.h"
#include "expr/predicate.h"

/* `query` is the request's body, with its "predicateHints" and "jsonPredicateHints" if any. */
struct predicate sharing_bind_hints(struct arena *arena, const struct column *schema,
                                    const json_t *query);

#endif
