/* Delta Sharing's words for names, schemas and types. Pure. */
#ifndef TARN_SHARING_TERMS_H
#define TARN_SHARING_TERMS_H

#include "base/json.h"
#include "expr/column.h"

/* Whether the protocol allows it as a schema's or a table's name. */
bool sharing_allows_name(const char *name);
/* A table's "schemaString". */
const char *sharing_schema(struct arena *arena, const struct column *root);
/* What a hint's "valueType" stands for, or TYPE_COUNT. */
enum type_kind sharing_value_type(const char *name);
/* The same for a column that is not cast. A number that has no "valueType" is TYPE_DECIMAL. */
enum type_kind sharing_type_of(const struct column *column);

#endif
