/* Schemas, mappings and the units of columns, as they are stored. None of them ever changes. */
#ifndef TARN_METADATA_SCHEMAS_H
#define TARN_METADATA_SCHEMAS_H

#include "base/crypto.h"
#include "db/db.h"
#include "metadata/lineage.h"

struct stored_schema {
    json_t *definition;
    int32_t last_column_id;
    int64_t committed_in; /* a version */
};

MUST_USE bool meta_read_schema(struct db *db, struct arena *arena, struct lineage lineage,
                               int32_t schema_version, struct stored_schema *schema,
                               struct error *err);
/* Which schema was in force at a version. */
MUST_USE bool meta_schema_at(struct db *db, struct lineage lineage, int64_t version,
                             int32_t *schema_version, struct error *err);

MUST_USE bool meta_read_mapping(struct db *db, struct arena *arena, int32_t id, const char **json,
                                struct error *err);
/* Stores a mapping, unless one with this digest is stored. */
MUST_USE bool meta_intern_mapping(struct db *db, struct digest digest, const char *json,
                                  int32_t *id, struct error *err);

struct column_unit {
    int32_t column_id;
    const char *unit;
};

MUST_USE bool meta_list_units(struct db *db, struct arena *arena, struct lineage lineage,
                              struct column_unit **units, size_t *count, struct error *err);

#endif
