/*
 * The note ARROW:schema holds the types that Arrow's readers restore in place of Parquet's, such as
 * a duration for an int64. Private to the footer reader: see metadata.h.
 */
#ifndef TARN_PARQUET_ARROW_SCHEMA_H
#define TARN_PARQUET_ARROW_SCHEMA_H

#include "parquet/field.h"

/* Marks the fields whose values the note gives another meaning. */
void arrow_schema_apply(struct arena *arena, struct bytes base64, struct field *root);

#endif
