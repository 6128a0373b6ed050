#include "catalog/files.h"

bool stored_rows_take(struct arena *arena, struct bytes *stored, struct row_set *rows,
                      struct error *err)
{
    return row_set_take(arena, stored, rows) || fail(err, ERR_INTERNAL, "a set of rows is damaged");
}

static bool read_state(struct arena *arena, struct row *row, const struct file *file,
                       struct row_set *live, struct error *err)
{
    struct bytes stored = row_bytea(row);

    *live = (struct row_set){file->rows};
    return !stored.data || stored_rows_take(arena, &stored, live, err);
}

static void read_file(struct row *row, struct file *file)
{
    file->ordinal = row_bigint(row);
    file->added = row_bigint(row);
    file->size = row_bigint(row);
    file->rows = row_bigint(row);
    file->is_inline = row_is_null(row);
    row_fixed(row, &file->key, sizeof(file->key));
    file->mapping = row_integer(row);
    file->stats = row_bytea(row);
    file->is_measured = !row_is_null(row);
    file->measured = row_bytea(row);
    if (file->is_measured && file->measured.size == 0)
        file->measured = file->stats;
}

bool files_alive(struct db *db, int32_t table, struct liveness when, struct param_array *ordinals,
                 struct piece **pieces, size_t *count, struct error *err)
{
    struct row_set other;
    struct row rows;

    *count = 0;
    if (ordinals->count == 0)
        return true;
    /* OFFSET 0 makes each ordinal a probe of the key, whatever the planner thinks of the table. */
    if (!db_query(db,
                  "SELECT f.ordinal, added, size, f.rows, object, mapping_id, stats, measured,"
                  " s.rows, (SELECT rows FROM state_after($1, f.ordinal, $3))"
                  " FROM unnest($4) WITH ORDINALITY wanted (ordinal, n)"
                  " LEFT JOIN state_after($1, wanted.ordinal, $2) s ON true, LATERAL ("
                  "  SELECT * FROM files WHERE table_id = $1 AND ordinal = wanted.ordinal"
                  "  AND s.live IS DISTINCT FROM 0 OFFSET 0) f ORDER BY n",
                  PARAMS(param_integer(table), param_bigint(when.after),
                         param_bigint(when.not_after), param_array(ordinals)),
                  &rows, err))
        return false;
    *pieces = ARENA_ARRAY(db->arena, struct piece, row_count(&rows));
    while (row_next(&rows)) {
        struct piece *piece = &(*pieces)[*count];

        read_file(&rows, &piece->file);
        if (!read_state(db->arena, &rows, &piece->file, &piece->rows, err) ||
            !read_state(db->arena, &rows, &piece->file, &other, err))
            return false;
        if (when.not_after != NO_EDIT)
            piece->rows = row_set_minus(db->arena, piece->rows, other);
        *count += piece->rows.count > 0;
    }
    return true;
}

bool files_rows(struct db *db, int32_t table, int64_t ordinal, int64_t *rows, struct error *err)
{
    struct row row;

    if (!db_query_row(db, "SELECT rows FROM files WHERE table_id = $1 AND ordinal = $2",
                      PARAMS(param_integer(table), param_bigint(ordinal)), &row, err))
        return false;
    *rows = row_bigint(&row);
    return true;
}

bool files_content(struct db *db, int32_t table, struct param_array *ordinals, struct row *contents,
                   struct error *err)
{
    return db_query(db,
                    "SELECT (SELECT content FROM files WHERE table_id = $1 AND ordinal = w.ordinal)"
                    " FROM unnest($2) WITH ORDINALITY w (ordinal, n) ORDER BY n",
                    PARAMS(param_integer(table), param_array(ordinals)), contents, err);
}

bool files_inline(struct db *db, int32_t table, int64_t first, int64_t end, struct row *ordinals,
                  struct error *err)
{
    return db_query(db,
                    "SELECT ordinal FROM files"
                    " WHERE table_id = $1 AND ordinal >= $2 AND ordinal < $3 AND object IS NULL",
                    PARAMS(param_integer(table), param_bigint(first), param_bigint(end)), ordinals,
                    err);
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
