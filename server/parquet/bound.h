/* Decodes the minimum or the maximum in a chunk's statistics. Private to the footer reader. */
#ifndef TARN_PARQUET_BOUND_H
#define TARN_PARQUET_BOUND_H

#include "parquet/layout.h"

/* False if the bound cannot be relied on. A value of bytes borrows them. */
MUST_USE bool bound_decode(const struct leaf *leaf, struct bytes bytes, struct value *value);

#endif
