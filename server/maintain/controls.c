#include "maintain/controls.h"

static int64_t time_or_none(struct row *row)
{
    bool is_null = row_is_null(row);
    int64_t time = row_time(row);

    return is_null ? 0 : time;
}

static bool list_unreadable(struct db *db, int32_t table, struct maintenance_status *status,
                            struct error *err)
{
    struct row rows;

    if (!db_query(db,
                  "SELECT ordinal, added, rows, found_at, cause FROM unreadable_files u, LATERAL ("
                  " SELECT added, rows FROM files WHERE table_id = $1 AND ordinal = u.ordinal"
                  " OFFSET 0) f WHERE table_id = $1 ORDER BY ordinal LIMIT 1000",
                  PARAMS(param_integer(table)), &rows, err))
        return false;
    while (row_next(&rows)) {
        struct unreadable_file *file =
            ARENA_PUSH(db->arena, status->unreadable, status->unreadable_count);

        file->ordinal = row_bigint(&rows);
        file->added = row_bigint(&rows);
        file->rows = row_bigint(&rows);
        file->found_at = row_time(&rows);
        file->cause = row_text(&rows);
    }
    return true;
}

static bool read_undeleted(struct db *db, int32_t table, struct undeleted *undeleted,
                           struct error *err)
{
    struct row row;

    if (!db_query(db,
                  "SELECT count(*) OVER (), failed_at, retry_at, failure FROM garbage"
                  " WHERE table_id = $1 AND failures > 0 ORDER BY failed_at DESC LIMIT 1",
                  PARAMS(param_integer(table)), &row, err))
        return false;
    if (!row_next(&row))
        return true;
    undeleted->count = row_bigint(&row);
    undeleted->failed_at = row_time(&row);
    undeleted->retry_at = row_time(&row);
    undeleted->cause = row_text(&row);
    return true;
}

bool maintenance_read(struct db *db, int32_t table, struct maintenance_status *status,
                      struct error *err)
{
    struct row row;

    *status = (struct maintenance_status){0};
    if (!db_query_row(db,
                      "SELECT is_paused, EXISTS (SELECT FROM chores WHERE table_id = $1),"
                      " due_at <= clock_timestamp(), failures > 0,"
                      " (SELECT standing = 'owner' FROM store_claim), ran_at, failed_at, failure,"
                      " (SELECT next_ordinal - surveyed FROM head($1)),"
                      " (SELECT count(*) FROM files"
                      "  WHERE table_id = $1 AND awaits_measuring(stats, measured)),"
                      " (SELECT count(*) FROM garbage WHERE table_id = $1)"
                      " FROM upkeep WHERE table_id = $1",
                      PARAMS(param_integer(table)), &row, err))
        return false;
    status->is_paused = row_boolean(&row);
    status->is_queued = row_boolean(&row);
    status->is_working = row_boolean(&row);
    status->is_failing = row_boolean(&row);
    status->owns_store = row_boolean(&row);
    status->ran_at = time_or_none(&row);
    status->failed_at = time_or_none(&row);
    status->failure = row_text(&row);
    status->unseen_files = row_bigint(&row);
    status->files_to_measure = row_bigint(&row);
    status->garbage = row_bigint(&row);
    return read_undeleted(db, table, &status->undeleted, err) &&
           list_unreadable(db, table, status, err);
}

bool maintenance_pause(struct db *db, int32_t table, bool is_paused, struct error *err)
{
    return db_query(db, "UPDATE upkeep SET is_paused = $2 WHERE table_id = $1",
                    PARAMS(param_integer(table), param_boolean(is_paused)), NULL, err);
}

bool maintenance_force(struct db *db, int32_t table, struct error *err)
{
    return db_query(db, "SELECT force_upkeep($1), retry_deletions($1)",
                    PARAMS(param_integer(table)), NULL, err);
}

bool maintenance_list_erasures(struct db *db, struct param_array *tables, struct page *page,
                               struct erasure_status **erasures, struct error *err)
{
    struct row rows;

    if (!db_query(db, "SELECT * FROM list_erasures($1, $2, $3)",
                  PARAMS(param_array(tables), param_text(page->after), page_limit(page)), &rows,
                  err))
        return false;
    *erasures = ARENA_ARRAY(db->arena, struct erasure_status, row_count(&rows));
    for (struct erasure_status *erasure = *erasures; page_next(page, &rows); erasure++) {
        erasure->version = row_bigint(&rows);
        erasure->created_at = row_time(&rows);
        erasure->is_purge = row_boolean(&rows);
        erasure->is_scrubbed = row_boolean(&rows);
        erasure->is_paused = row_boolean(&rows);
        erasure->is_failing = row_boolean(&rows);
        erasure->has_unreadable = row_boolean(&rows);
        erasure->files = row_bigint(&rows);
        erasure->objects = row_bigint(&rows);
        erasure->leased_until = time_or_none(&rows);
        erasure->backed_up_until = time_or_none(&rows);
        erasure->retry_at = time_or_none(&rows);
        erasure->owns_store = row_boolean(&rows);
    }
    return true;
}
