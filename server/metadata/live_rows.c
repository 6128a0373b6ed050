#include "metadata/live_rows.h"

#include "db/query.h"

/* A file with its stored live rows after two edits. Without a state, it has all of its rows. */
struct stored_slice {
    struct file file;
    struct bytes state, other_state;
};

static const struct db_column file_columns[] = {
    COLUMN(struct file, ordinal, BIGINT),
    COLUMN(struct file, added, BIGINT),
    COLUMN(struct file, size, BIGINT),
    COLUMN(struct file, rows, BIGINT),
    OPTIONAL_COLUMN_AS("object", struct file, key, KEY),
    COLUMN_AS("mapping_id", struct file, mapping, INTEGER),
    COLUMN(struct file, stats, BYTES),
    COLUMN(struct file, is_measured, BOOLEAN),
    COLUMN(struct file, is_compacted, BOOLEAN),
    OPTIONAL_COLUMN(struct file, erased, BYTES),
    END_OF_COLUMNS,
};

static const struct db_column slice_columns[] = {
    COLUMNS_OF(struct stored_slice, file, file_columns),
    OPTIONAL_COLUMN(struct stored_slice, state, BYTES),
    OPTIONAL_COLUMN(struct stored_slice, other_state, BYTES),
    END_OF_COLUMNS,
};

#define SELECT_FILES                                                                               \
    "SELECT f.ordinal, added, size, f.rows, object, mapping_id, stats,"                            \
    " measured IS NOT NULL AS is_measured, layout IS NOT NULL AS is_compacted, erased,"

/* Reads what rows_after gives. */
static bool read_state(struct arena *arena, struct bytes stored, struct file_slice *slice,
                       struct error *err)
{
    struct row_set deleted;
    int64_t deltas;

    slice->rows = (struct row_set){slice->file.rows};
    slice->delta_bytes = 0;
    if (stored.data && !stored_rows_take(arena, &stored, &slice->rows, err))
        return false;
    if (stored.size == 0)
        return true;
    if (!row_set_take_all(arena, stored, &deleted, &deltas))
        return fail(err, ERR_INTERNAL, "a set of rows is damaged");
    slice->rows = row_set_minus(arena, slice->rows, deleted);
    slice->delta_bytes = (int64_t)stored.size + deltas * STATE_OVERHEAD;
    return true;
}

static bool decode_slice(struct arena *arena, const struct stored_slice *stored,
                         struct liveness when, struct file_slice *slice, struct error *err)
{
    const struct object_key no_key = {0};
    struct bytes stored_erased = stored->file.erased;
    struct row_set erased = {0};

    slice->file = stored->file;
    slice->file.is_inline = bytes_equal(BYTES_OF(stored->file.key), BYTES_OF(no_key));
    slice->file.awaits_measuring = !stored->file.is_measured && stored->file.stats.size == 0;
    if (!read_state(arena, stored->state, slice, err))
        return false;
    if (stored_erased.data && !stored_rows_take(arena, &stored_erased, &erased, err))
        return false;
    slice->rows = row_set_minus(arena, slice->rows, erased);
    if (when.not_after == NO_EDIT)
        return true;

    struct file_slice other = *slice;
    if (!read_state(arena, stored->other_state, &other, err))
        return false;
    slice->rows = row_set_minus(arena, slice->rows, other.rows);
    return true;
}

/* `count` goes from that of the stored ones to that of the slices which have rows. */
static bool decode_slices(struct arena *arena, const struct stored_slice *stored,
                          struct liveness when, struct file_slice **slices, size_t *count,
                          struct error *err)
{
    const struct stored_slice *end = stored + *count;

    *slices = ARENA_ARRAY(arena, struct file_slice, *count);
    for (*count = 0; stored < end; stored++) {
        struct file_slice *slice = &(*slices)[*count];

        if (!decode_slice(arena, stored, when, slice, err))
            return false;
        *count += slice->rows.count > 0;
    }
    return true;
}

/* OFFSET 0 makes each ordinal a probe of the key, whatever the planner thinks of the table. */
PLAIN_READ(read_slices, struct stored_slice, slice_columns,
           SELECT_FILES
           " s.rows AS state,"
           " (SELECT rows FROM rows_after($lineage_id, f.ordinal, $other_edit)) AS other_state"
           " FROM unnest($ordinals::bigint[]) WITH ORDINALITY wanted (ordinal, n)"
           " LEFT JOIN rows_after($lineage_id, wanted.ordinal, $edit) s ON true, LATERAL ("
           "  SELECT * FROM file_at($lineage_id, $file_set_id, wanted.ordinal)"
           "  WHERE s.live IS DISTINCT FROM 0 OFFSET 0) f ORDER BY n");

/* What one edit deleted. A delta is just that, so the feed need not fold the states before it. */
PLAIN_READ(read_deletions, struct stored_slice, slice_columns,
           SELECT_FILES
           " CASE WHEN s.is_delta THEN s.rows"
           "  ELSE (SELECT rows FROM rows_after($lineage_id, f.ordinal, $edit)) END AS state,"
           " CASE WHEN s.is_delta THEN $no_rows ELSE s.rows END AS other_state"
           " FROM unnest($ordinals::bigint[]) WITH ORDINALITY wanted (ordinal, n),"
           " state_after($lineage_id, wanted.ordinal, $other_edit) s, LATERAL ("
           "  SELECT * FROM file_at($lineage_id, $file_set_id, wanted.ordinal)"
           "  WHERE s.edit = $other_edit OFFSET 0) f ORDER BY n");

bool meta_read_slices(struct db *db, struct arena *arena, struct lineage lineage,
                      struct liveness when, struct ordinals ordinals, struct file_slice **slices,
                      size_t *count, struct error *err)
{
    struct buf no_rows = {.arena = arena};

    row_set_write(&no_rows, (struct row_set){0});

    const struct db_arg *args = ARGS(ARG_LINEAGE(lineage), arg_integer("edit", when.after),
                                     arg_integer("other_edit", when.not_after),
                                     ARG_ARRAY("ordinals", BIGINT, ordinals.items, ordinals.count),
                                     arg_bytes("no_rows", buf_bytes(&no_rows)));
    struct stored_slice *stored;

    *slices = NULL;
    *count = 0;
    if (ordinals.count == 0)
        return true;

    bool is_read = when.not_after == when.after + 1
                       ? DB_ALL(db, read_deletions, args, arena, &stored, count, err)
                       : DB_ALL(db, read_slices, args, arena, &stored, count, err);
    return is_read && decode_slices(arena, stored, when, slices, count, err);
}

#define ARG_RANGE(edit, first, end)                                                                \
    arg_integer("edit", edit), arg_integer("first", first), arg_integer("end", end)

/* Most ranges of a large table have never been edited, and one look shows that. */
PLAIN_READ(
    read_slice_range, struct stored_slice, slice_columns,
    SELECT_FILES
    " CASE WHEN (SELECT * FROM has_states_between($lineage_id, $first, $end))"
    "  THEN (SELECT rows FROM rows_after($lineage_id, f.ordinal, $edit)) END AS state,"
    " NULL::bytea AS other_state FROM files_between($lineage_id, $file_set_id, $first, $end) f");

bool meta_read_slice_range(struct db *db, struct arena *arena, struct lineage lineage, int64_t edit,
                           int64_t first, int64_t end, struct file_slice **slices, size_t *count,
                           struct error *err)
{
    const struct db_arg *args = ARGS(ARG_LINEAGE(lineage), ARG_RANGE(edit, first, end));
    struct stored_slice *stored;

    return DB_ALL(db, read_slice_range, args, arena, &stored, count, err) &&
           decode_slices(arena, stored, LIVE_AFTER(edit), slices, count, err);
}

VALUE_QUERY(
    list_live_files, BIGINT,
    "SELECT ordinal FROM files_between($lineage_id, $file_set_id, $first, $end) f"
    " WHERE (SELECT live FROM state_after($lineage_id, f.ordinal, $edit)) IS DISTINCT FROM 0");

bool meta_list_live_files(struct db *db, struct arena *arena, struct lineage lineage, int64_t edit,
                          int64_t first, int64_t end, struct ordinals *ordinals, struct error *err)
{
    return DB_ALL(db, list_live_files, ARGS(ARG_LINEAGE(lineage), ARG_RANGE(edit, first, end)),
                  arena, &ordinals->items, &ordinals->count, err);
}

VALUE_QUERY(next_live_file, BIGINT,
            "SELECT next_live_file($lineage_id, $file_set_id, $edit, $first, $end)");

bool meta_next_live_file(struct db *db, struct lineage lineage, int64_t edit, int64_t *ordinal,
                         int64_t end, struct error *err)
{
    return DB_ONE(db, next_live_file, ARGS(ARG_LINEAGE(lineage), ARG_RANGE(edit, *ordinal, end)),
                  NULL, ordinal, err);
}
