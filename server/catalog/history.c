#include "catalog/history.h"

bool history_snapshot(struct db *db, int32_t table, struct point at, struct snapshot *snapshot,
                      struct error *err)
{
    struct row row;

    if (!db_query_row(db,
                      "SELECT coalesce($2, version), schema_version, next_ordinal, total_files,"
                      " total_rows, total_bytes FROM snapshot($1, $2, $3)",
                      PARAMS(param_integer(table),
                             param_if(at.has_version, param_bigint(at.version)),
                             param_if(at.has_time, param_time(at.time))),
                      &row, err))
        return false;
    snapshot->version = row_bigint(&row);
    snapshot->schema_version = row_integer(&row);
    snapshot->next_ordinal = row_bigint(&row);
    snapshot->files = row_bigint(&row);
    snapshot->rows = row_bigint(&row);
    snapshot->bytes = row_bigint(&row);
    return true;
}

bool history_list(struct db *db, int32_t table, struct page *page, struct commit_record **commits,
                  struct error *err)
{
    struct row rows;

    if (!db_query(
            db,
            "SELECT version::text AS after, version, committed_at, files_added, rows_added,"
            " operation, (SELECT name FROM principals WHERE id = principal_id) FROM commits"
            " WHERE table_id = $1 AND version < coalesce(nullif($2, '')::bigint, 1::bigint << 53)"
            " ORDER BY version DESC LIMIT $3",
            PARAMS(param_integer(table), param_text(page->after), page_limit(page)), &rows, err))
        return false;
    *commits = ARENA_ARRAY(db->arena, struct commit_record, row_count(&rows));
    for (struct commit_record *commit = *commits; page_next(page, &rows); commit++) {
        commit->version = row_bigint(&rows);
        commit->time = row_time(&rows);
        commit->files = row_bigint(&rows);
        commit->rows = row_bigint(&rows);
        commit->operation = row_text(&rows);
        commit->author = row_text(&rows);
    }
    return true;
}

bool history_latest_version(struct db *db, int64_t *version, struct error *err)
{
    struct row row;

    if (!db_query_row(db, "SELECT latest_version()", NO_PARAMS, &row, err))
        return false;
    *version = row_bigint(&row);
    return true;
}
