/* The stored zone maps of a file set: one for each column and each full segment group. */
#ifndef TARN_METADATA_ZONE_MAPS_H
#define TARN_METADATA_ZONE_MAPS_H

#include "db/db.h"
#include "metadata/lineage.h"

MUST_USE bool meta_read_zone_map(struct db *db, struct arena *arena, struct lineage lineage,
                                 int64_t group, int32_t column_id, struct bytes *stored,
                                 bool *found, struct error *err);

struct group_to_map {
    int64_t group;
    int64_t last_erasure; /* a version, or 0 */
};

/* A group of files below `next_ordinal` whose zone maps are to be built, or built again. */
MUST_USE bool meta_find_group_to_map(struct db *db, struct lineage lineage, int64_t next_ordinal,
                                     struct group_to_map *due, bool *found, struct error *err);

struct group_size {
    int64_t kept_files, stats_bytes;
    int64_t live_files; /* inline ones are not counted */
};

MUST_USE bool meta_size_of_group(struct db *db, struct lineage lineage, int64_t group, int64_t edit,
                                 struct group_size *size, struct error *err);

struct new_zone_map {
    int32_t column_id;
    struct bytes zone_map;
};

/* With none, the group is only noted as looked at. ERR_STALE if rows have been erased meanwhile. */
MUST_USE bool meta_store_zone_maps(struct db *db, struct lineage lineage, struct group_to_map due,
                                   int64_t kept_files, const struct new_zone_map *maps,
                                   size_t count, struct error *err);

#endif
