#include "catalog/edits.h"

static bool next_or_expired(struct row *row, struct error *err)
{
    return row_next(row) || fail(err, ERR_VERSION_EXPIRED, "that version has just expired");
}

bool edits_get(struct db *db, int32_t table, int64_t number, struct edit *edit, struct error *err)
{
    struct row row;

    if (!db_query(db,
                  "SELECT version, first_ordinal, revives, moved_into FROM edits"
                  " WHERE table_id = $1 AND number = $2",
                  PARAMS(param_integer(table), param_bigint(number)), &row, err) ||
        !next_or_expired(&row, err))
        return false;
    edit->version = row_bigint(&row);
    edit->first_ordinal = row_bigint(&row);
    edit->revives = row_boolean(&row);
    edit->moved_into = row_integer(&row);
    return true;
}

bool edits_that_moved(struct db *db, int32_t table, struct param_array *ordinals, int64_t after,
                      int64_t last, struct row *numbers, struct error *err)
{
    return db_query(
        db,
        "SELECT edit FROM (SELECT DISTINCT edit FROM unnest($2) o, LATERAL ("
        "  SELECT edit FROM file_states WHERE table_id = $1 AND ordinal = o"
        "  AND edit > $3 AND edit <= $4 OFFSET 0) s) touched"
        " WHERE (SELECT moved_into > 0 FROM edits WHERE table_id = $1 AND number = edit)"
        " ORDER BY edit DESC",
        PARAMS(param_integer(table), param_array(ordinals), param_bigint(after),
               param_bigint(last)),
        numbers, err);
}

bool edits_moves(struct db *db, int32_t table, int64_t number, struct bytes *moves,
                 int64_t *first_output, struct error *err)
{
    struct row row;

    if (!db_query(db, "SELECT moves, first_ordinal FROM edits WHERE table_id = $1 AND number = $2",
                  PARAMS(param_integer(table), param_bigint(number)), &row, err) ||
        !next_or_expired(&row, err))
        return false;
    *moves = row_bytea(&row);
    *first_output = row_bigint(&row);
    return true;
}

bool edits_files(struct db *db, int32_t table, int64_t number, int64_t first, size_t limit,
                 struct row *ordinals, struct error *err)
{
    /* Ordered as only the index by edit can give them. */
    return db_query(db,
                    "SELECT ordinal FROM file_states WHERE table_id = $1 AND live >= 0"
                    " AND (edit, ordinal) >= ($2, $3) AND edit <= $2"
                    " ORDER BY edit, ordinal LIMIT $4",
                    PARAMS(param_integer(table), param_bigint(number), param_bigint(first),
                           param_bigint((int64_t)limit)),
                    ordinals, err);
}

bool edits_files_since(struct db *db, int32_t table, int64_t number, int64_t end,
                       struct param_array *ordinals, struct error *err)
{
    struct row rows;

    if (!db_query(db,
                  "SELECT DISTINCT ordinal FROM (SELECT ordinal FROM file_states"
                  " WHERE table_id = $1 AND live >= 0 AND edit > $2 OFFSET 0) s WHERE ordinal < $3",
                  PARAMS(param_integer(table), param_bigint(number), param_bigint(end)), &rows,
                  err))
        return false;
    while (row_next(&rows))
        param_array_add(ordinals, param_bigint(row_bigint(&rows)));
    return true;
}

bool edits_blame(struct db *db, int32_t table, int64_t ordinal, struct row_set rows,
                 int64_t *version, struct error *err)
{
    struct row_set live;
    struct row states;

    if (!db_query(db,
                  "SELECT rows, (SELECT version FROM edits WHERE table_id = $1 AND number = edit)"
                  " FROM file_states WHERE table_id = $1 AND ordinal = $2 ORDER BY edit DESC",
                  PARAMS(param_integer(table), param_bigint(ordinal)), &states, err))
        return false;
    *version = 0;
    for (bool is_newest = true; row_next(&states); is_newest = false) {
        struct bytes stored = row_bytea(&states);

        if (!stored_rows_take(db->arena, &stored, &live, err))
            return false;
        if (!is_newest && row_set_and(db->arena, live, rows).count > 0)
            break;
        *version = row_bigint(&states);
    }
    return true;
}
