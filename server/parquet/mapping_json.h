/* The stored form of a mapping, which a plan also hands to a client that accepts it. Pure. */
#ifndef TARN_PARQUET_MAPPING_JSON_H
#define TARN_PARQUET_MAPPING_JSON_H

#include "parquet/mapping.h"

/* Files with the same layout give the same text. Claims are left out. */
const char *mapping_to_json(struct arena *arena, const struct field *root);
MUST_USE bool mapping_from_json(struct arena *arena, const char *text, const struct field **root,
                                struct error *err);

#endif
