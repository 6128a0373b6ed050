#include "catalog/files.h"

bool files_alive(struct db *db, int32_t table, int64_t version, struct param_array *ordinals,
                 struct file **files, size_t *count, struct error *err)
{
    struct row rows;

    /* OFFSET 0 makes each ordinal a probe of the key, whatever the planner thinks of the table. */
    if (!db_query(
            db,
            "SELECT f.ordinal, added, size, rows, object, mapping_id, stats, measured"
            " FROM unnest($3) WITH ORDINALITY wanted (ordinal, n), LATERAL ("
            "  SELECT * FROM files WHERE table_id = $1 AND ordinal = wanted.ordinal OFFSET 0) f"
            " WHERE added <= $2 AND (removed IS NULL OR removed > $2) ORDER BY n",
            PARAMS(param_integer(table), param_bigint(version), param_array(ordinals)), &rows, err))
        return false;
    *count = row_count(&rows);
    *files = ARENA_ARRAY(db->arena, struct file, *count);
    for (struct file *file = *files; row_next(&rows); file++) {
        file->ordinal = row_bigint(&rows);
        file->added = row_bigint(&rows);
        file->size = row_bigint(&rows);
        file->rows = row_bigint(&rows);
        row_fixed(&rows, &file->key, sizeof(file->key));
        file->mapping = row_integer(&rows);
        file->stats = row_bytea(&rows);
        file->is_measured = !row_is_null(&rows);
        file->measured = row_bytea(&rows);
        if (file->is_measured && file->measured.size == 0)
            file->measured = file->stats;
    }
    return true;
}

bool files_stats(struct db *db, int32_t table, int64_t first, size_t limit, struct bytes **stats,
                 size_t *count, struct error *err)
{
    struct row rows;

    if (!db_query(db,
                  "SELECT ordinal - $2, stats FROM files"
                  " WHERE table_id = $1 AND ordinal >= $2 AND ordinal < $2 + $3",
                  PARAMS(param_integer(table), param_bigint(first), param_bigint((int64_t)limit)),
                  &rows, err))
        return false;
    *stats = ARENA_ARRAY(db->arena, struct bytes, limit);
    for (*count = 0; row_next(&rows);) {
        size_t index = (size_t)row_bigint(&rows);

        (*stats)[index] = row_bytea(&rows);
        *count = MAX(*count, index + 1);
    }
    return true;
}

bool files_set_measured(struct db *db, int32_t table, int64_t ordinal, struct bytes measured,
                        struct error *err)
{
    return db_query(db,
                    "UPDATE files SET measured = CASE stats WHEN $3 THEN '' ELSE $3 END"
                    " WHERE table_id = $1 AND ordinal = $2 AND measured IS NULL",
                    PARAMS(param_integer(table), param_bigint(ordinal), param_bytea(measured)),
                    NULL, err);
}
