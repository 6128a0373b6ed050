#include "metadata/lineage.h"

const struct db_column lineage_columns[] = {
    COLUMN_AS("lineage_id", struct lineage, id, INTEGER),
    COLUMN(struct lineage, relation_id, INTEGER),
    COLUMN(struct lineage, file_set_id, INTEGER),
    END_OF_COLUMNS,
};

void lineage_ids_add(struct arena *arena, struct lineage_ids *ids, struct lineage lineage)
{
    *ARENA_PUSH(arena, ids->items, ids->count) = lineage.id;
}

void ordinals_add(struct arena *arena, struct ordinals *ordinals, int64_t ordinal)
{
    *ARENA_PUSH(arena, ordinals->items, ordinals->count) = ordinal;
}
