/* Delta Sharing's words for names, schemas and predicates. Pure. */
#ifndef TARN_SHARING_TERMS_H
#define TARN_SHARING_TERMS_H

#include "base/json.h"
#include "expr/column.h"

/* Whether the protocol allows it as a schema's or a table's name. */
bool sharing_allows_name(const char *name);
/* A table's "schemaString". */
const char *sharing_schema(struct arena *arena, const struct column *root);
/* Adds to `filters` the text of each condition of a "jsonPredicateHints" that can be read. */
void sharing_read_hints(struct arena *arena, const char *hints, json_t *filters);

#endif
