/*
 * A table is three things, each with an id of its own. Its relation is its name, and has its
 * grants, policies and masks. Its lineage is its line of commits, and has its schemas, options and
 * live rows. Its file set has its files and their statistics.
 */
#ifndef TARN_METADATA_LINEAGE_H
#define TARN_METADATA_LINEAGE_H

#include "db/record.h"

/* A lineage, with the relation that it belongs to and the file set that it draws on. */
struct lineage {
    int32_t id, relation_id, file_set_id;
};

extern const struct db_column lineage_columns[];

/* Gives a statement $lineage_id, $relation_id and $file_set_id. */
#define ARG_LINEAGE(lineage) ARG_FIELDS(lineage_columns, &(lineage))

/* Some lineages, by id. Starts zeroed. */
struct lineage_ids {
    int32_t *items;
    size_t count;
};

/* Some files of a file set, by ordinal. Starts zeroed. */
struct ordinals {
    int64_t *items;
    size_t count;
};

/* A list that a query has filled cannot be added to. */
void lineage_ids_add(struct arena *arena, struct lineage_ids *ids, struct lineage lineage);
void ordinals_add(struct arena *arena, struct ordinals *ordinals, int64_t ordinal);

#endif
