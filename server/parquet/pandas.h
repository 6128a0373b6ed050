/*
 * The note "pandas" says in JSON which fields are a data frame's index, and how to make its column
 * labels. Private to the footer reader: see metadata.h.
 */
#ifndef TARN_PARQUET_PANDAS_H
#define TARN_PARQUET_PANDAS_H

#include "parquet/layout.h"

/* Marks what pandas would read differently, and may add a field of FORM_RANGE. Call it once. */
void pandas_apply(struct arena *arena, struct bytes json, const struct layout *layout,
                  int64_t rows);

#endif
