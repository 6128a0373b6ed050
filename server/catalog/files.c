#include "catalog/files.h"

bool stored_rows_take(struct arena *arena, struct bytes *stored, struct row_set *rows,
                      struct error *err)
{
    return row_set_take(arena, stored, rows) || fail(err, ERR_INTERNAL, "a set of rows is damaged");
}

struct bytes file_statistics(const struct file *file, bool needs_proof)
{
    return needs_proof && !file->is_measured ? (struct bytes){0} : file->stats;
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
    file->is_measured = row_boolean(row);
    file->awaits_measuring = !file->is_measured && file->stats.size == 0;
    file->erased = row_bytea(row);
}

static bool hide_erased(struct arena *arena, struct file_slice *slice, struct error *err)
{
    struct bytes stored = slice->file.erased;
    struct row_set erased = {0};

    if (stored.data && !stored_rows_take(arena, &stored, &erased, err))
        return false;
    slice->rows = row_set_minus(arena, slice->rows, erased);
    return true;
}

static bool read_slices(struct arena *arena, struct row *rows, struct liveness when,
                        struct file_slice **slices, size_t *count, struct error *err)
{
    struct row_set other;

    *slices = ARENA_ARRAY(arena, struct file_slice, row_count(rows));
    for (*count = 0; row_next(rows);) {
        struct file_slice *slice = &(*slices)[*count];

        read_file(rows, &slice->file);
        if (!read_state(arena, rows, &slice->file, &slice->rows, err) ||
            !read_state(arena, rows, &slice->file, &other, err) || !hide_erased(arena, slice, err))
            return false;
        if (when.not_after != NO_EDIT)
            slice->rows = row_set_minus(arena, slice->rows, other);
        *count += slice->rows.count > 0;
    }
    return true;
}

#define FILE_COLUMNS                                                                               \
    "f.ordinal, added, size, f.rows, object, mapping_id, stats, measured IS NOT NULL, erased"

bool files_alive(struct db *db, int32_t table, struct liveness when, struct param_array *ordinals,
                 struct file_slice **slices, size_t *count, struct error *err)
{
    struct row rows;

    *count = 0;
    if (ordinals->count == 0)
        return true;
    /* OFFSET 0 makes each ordinal a probe of the key, whatever the planner thinks of the table. */
    return db_query(db,
                    "SELECT " FILE_COLUMNS ","
                    " s.rows, (SELECT rows FROM state_after($1, f.ordinal, $3))"
                    " FROM unnest($4) WITH ORDINALITY wanted (ordinal, n)"
                    " LEFT JOIN state_after($1, wanted.ordinal, $2) s ON true, LATERAL ("
                    "  SELECT * FROM files WHERE table_id = $1 AND ordinal = wanted.ordinal"
                    "  AND s.live IS DISTINCT FROM 0 OFFSET 0) f ORDER BY n",
                    PARAMS(param_integer(table), param_bigint(when.after),
                           param_bigint(when.not_after), param_array(ordinals)),
                    &rows, err) &&
           read_slices(db->arena, &rows, when, slices, count, err);
}

bool files_alive_between(struct db *db, int32_t table, int64_t edit, int64_t first, int64_t end,
                         struct file_slice **slices, size_t *count, struct error *err)
{
    struct row rows;

    /* Most runs of a large table have never been edited, and one look shows that. */
    return db_query(
               db,
               "SELECT " FILE_COLUMNS ", CASE WHEN (SELECT true FROM file_states"
               "  WHERE table_id = $1 AND ordinal >= $3 AND ordinal < $4 ORDER BY ordinal LIMIT 1)"
               "  THEN (SELECT rows FROM state_after($1, f.ordinal, $2)) END, NULL::bytea"
               " FROM files f WHERE table_id = $1 AND ordinal >= $3 AND ordinal < $4"
               " ORDER BY ordinal",
               PARAMS(param_integer(table), param_bigint(edit), param_bigint(first),
                      param_bigint(end)),
               &rows, err) &&
           read_slices(db->arena, &rows, (struct liveness){edit, NO_EDIT}, slices, count, err);
}

bool files_rows(struct db *db, int32_t table, int64_t ordinal, int64_t *rows, struct error *err)
{
    struct row row;

    if (!db_query(db, "SELECT rows FROM files WHERE table_id = $1 AND ordinal = $2",
                  PARAMS(param_integer(table), param_bigint(ordinal)), &row, err))
        return false;
    if (!row_next(&row))
        return fail(err, ERR_FILE_GONE, "this file is no longer kept; plan again");
    *rows = row_bigint(&row);
    return true;
}

bool files_still_hold(struct db *db, int32_t table, struct position_list rows, bool *holds,
                      struct error *err)
{
    struct param_array ordinals = position_list_ordinals(db->arena, rows);
    struct row_set erased;
    struct row changed;

    if (!db_query(db,
                  "SELECT n - 1, f.erased FROM unnest($2) WITH ORDINALITY w (ordinal, n)"
                  " LEFT JOIN LATERAL (SELECT rows, erased FROM files"
                  "  WHERE table_id = $1 AND ordinal = w.ordinal OFFSET 0) f ON true"
                  " WHERE f.rows IS NULL OR f.erased IS NOT NULL",
                  PARAMS(param_integer(table), param_array(&ordinals)), &changed, err))
        return false;
    for (*holds = true; *holds && row_next(&changed);) {
        struct row_set wanted = rows.items[row_bigint(&changed)].rows;
        struct bytes stored = row_bytea(&changed);
        bool is_there = stored.data != NULL;

        if (is_there && !stored_rows_take(db->arena, &stored, &erased, err))
            return false;
        *holds = is_there && row_set_and(db->arena, wanted, erased).count == 0;
    }
    return true;
}

bool files_live(struct db *db, int32_t table, int64_t edit, int64_t first, int64_t end,
                struct row *ordinals, struct error *err)
{
    return db_query(
        db,
        "SELECT ordinal FROM files f WHERE table_id = $1 AND ordinal >= $3"
        " AND ordinal < $4"
        " AND (SELECT live FROM state_after($1, f.ordinal, $2)) IS DISTINCT FROM 0",
        PARAMS(param_integer(table), param_bigint(edit), param_bigint(first), param_bigint(end)),
        ordinals, err);
}

bool files_next_live(struct db *db, int32_t table, int64_t edit, int64_t *ordinal, int64_t end,
                     struct error *err)
{
    struct row row;

    if (!db_query_row(db, "SELECT next_live_file($1, $2, $3, $4)",
                      PARAMS(param_integer(table), param_bigint(edit), param_bigint(*ordinal),
                             param_bigint(end)),
                      &row, err))
        return false;
    *ordinal = row_bigint(&row);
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
    return db_query(db, "SELECT record_measurement($1, $2, $3)",
                    PARAMS(param_integer(table), param_bigint(ordinal), param_bytea(measured)),
                    NULL, err);
}

bool files_report(struct db *db, int32_t table, const struct file *file, const char *cause,
                  struct error *err)
{
    struct row row;

    return db_query_row(db, "SELECT report_unreadable($1, $2, $3, $4)",
                        PARAMS(param_integer(table), param_bigint(file->ordinal),
                               param_if(!file->is_inline, param_bytea(BYTES_OF(file->key))),
                               param_text(cause)),
                        &row, err) &&
           (row_boolean(&row) || fail(err, ERR_STALE, "the table keeps changing; try again"));
}
