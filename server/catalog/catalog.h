/* Schemas and mappings. They never change, so they are cached without invalidation. Thread-safe. */
#ifndef TARN_CATALOG_CATALOG_H
#define TARN_CATALOG_CATALOG_H

#include "base/json.h"
#include "db/db.h"
#include "metadata/lineage.h"
#include "parquet/mapping.h"

struct schema {
    int32_t version;
    const struct column *root;
    const struct column **cluster_by;
    size_t cluster_count;
    int last_column_id;   /* dropped columns included */
    const char *comment;  /* the table's */
    int64_t committed_in; /* a version; 0 until then */
    int alterations;      /* until then it is changed in place, and this counts how often */
    _Atomic int32_t
        *inline_mapping; /* of a cached schema: where that id is kept once it is known */
};

struct mapping {
    int32_t id;
    const struct field *root;
    const char *json;
};

struct catalog;

struct catalog *catalog_new(struct arena *arena);

/* What these give lives as long as `holder`. Ask only for what has been committed. */
MUST_USE bool catalog_schema(struct catalog *catalog, struct db *db, struct lineage lineage,
                             int32_t version, struct arena *holder, const struct schema **schema,
                             struct error *err);
MUST_USE bool catalog_mapping(struct catalog *catalog, struct db *db, int32_t id,
                              struct arena *holder, const struct mapping **mapping,
                              struct error *err);
/* Stores a mapping unless an equal one is stored. `db` must not be in a transaction. */
MUST_USE bool catalog_intern_mapping(struct catalog *catalog, struct db *db, struct arena *scratch,
                                     const struct field *root, int32_t *id, struct error *err);
/* The same, for the mapping of inline rows in a schema. */
MUST_USE bool catalog_inline_mapping(struct catalog *catalog, struct db *db, struct arena *scratch,
                                     const struct schema *schema, int32_t *id, struct error *err);

/* Reads an array of names, or NULL, as distinct top-level columns that are not nested. */
MUST_USE bool schema_key_columns(struct arena *arena, const struct column *root,
                                 const json_t *names, const char *field,
                                 const struct column ***columns, size_t *count, struct error *err);
/* A new table's schema. `cluster_by` is an array of names, or NULL. */
MUST_USE bool schema_define(struct arena *arena, const struct column *root,
                            const json_t *cluster_by, struct schema *schema, struct error *err);
/* The form in which a schema is stored and shown. A new reference. */
json_t *schema_definition(struct arena *arena, const struct schema *schema);

#endif
