#include "catalog/history.h"

#include <inttypes.h>

#include "catalog/tags.h"
#include "expr/moment.h"

bool history_point(struct db *db, int32_t table, struct point_spec spec, struct point *point,
                   struct error *err)
{
    struct moment moment;

    *point = (struct point){spec.version >= 0 || spec.tag, spec.as_of != NULL, spec.version};
    if ((spec.version >= 0) + (spec.as_of != NULL) + (spec.tag != NULL) > 1)
        return fail(err, ERR_INVALID_REQUEST,
                    "give only one of \"version\", \"as_of\" and \"tag\"");
    if (spec.tag)
        return tags_find(db, table, spec.tag, &point->version, err);
    if (!spec.as_of)
        return true;
    if (!moment_parse(spec.as_of, &moment) || !moment.has_date)
        return fail(err, ERR_INVALID_REQUEST, "\"as_of\" must be a time like 2013-01-31T13:45:00Z");
    point->time = (int64_t)(moment.nanos / 1000);
    return true;
}

bool history_state(struct db *db, int32_t table, struct point at, struct snapshot *snapshot,
                   struct error *err)
{
    struct row row;

    if (!db_query_row(db,
                      "SELECT coalesce($2, version), split_part(operation, ',', 1) <> 'drop',"
                      " schema_version,"
                      " next_ordinal, edits, total_files, total_rows, total_bytes, inline_bytes,"
                      " horizon, last_revival FROM snapshot($1, $2, $3)"
                      " LEFT JOIN upkeep ON upkeep.table_id = $1",
                      PARAMS(param_integer(table),
                             param_if(at.has_version, param_bigint(at.version)),
                             param_if(at.has_time, param_time(at.time))),
                      &row, err))
        return false;
    snapshot->version = row_bigint(&row);
    snapshot->exists = row_boolean(&row);
    snapshot->schema_version = row_integer(&row);
    snapshot->next_ordinal = row_bigint(&row);
    snapshot->edits = row_bigint(&row);
    snapshot->files = row_bigint(&row);
    snapshot->rows = row_bigint(&row);
    snapshot->bytes = row_bigint(&row);
    snapshot->inline_bytes = row_bigint(&row);
    snapshot->is_head = !at.has_version && !at.has_time;
    snapshot->horizon = row_bigint(&row);
    snapshot->last_revival = row_bigint(&row);
    return true;
}

bool history_snapshot(struct db *db, int32_t table, struct point at, struct snapshot *snapshot,
                      struct error *err)
{
    if (!history_state(db, table, at, snapshot, err))
        return false;
    if (!snapshot->exists && snapshot->is_head)
        return fail(err, ERR_STALE, "the table has just been dropped");
    return snapshot->exists ||
           fail(err, ERR_VERSION_NOT_FOUND, "the table did not exist at that %s",
                at.has_version ? "version" : "time");
}

bool history_keep(struct db *db, int32_t table, int64_t version, bool with_later, struct error *err)
{
    return db_query(db, "SELECT keep_version($1, $2, $3)",
                    PARAMS(param_integer(table), param_bigint(version), param_boolean(with_later)),
                    NULL, err);
}

bool history_latest_version(struct db *db, int64_t *version, struct error *err)
{
    struct row row;

    if (!db_query_row(db, "SELECT latest_version()", NO_PARAMS, &row, err))
        return false;
    *version = row_bigint(&row);
    return true;
}

bool history_next(struct db *db, int32_t table, int64_t *version, struct error *err)
{
    struct row row;

    if (!db_query_row(db, "SELECT min(version) FROM commits WHERE table_id = $1 AND version > $2",
                      PARAMS(param_integer(table), param_bigint(*version)), &row, err))
        return false;
    return (*version = row_bigint(&row)) ||
           fail(err, ERR_INVALID_REQUEST, "the table has had no commit since then");
}

bool history_time(struct db *db, int32_t table, int64_t version, int64_t *time, struct error *err)
{
    struct row row;

    if (!db_query(db, "SELECT committed_at FROM commit_at($1, $2)",
                  PARAMS(param_integer(table), param_bigint(version)), &row, err))
        return false;
    if (!row_next(&row))
        return fail(err, ERR_VERSION_EXPIRED, "that version has just expired");
    *time = row_time(&row);
    return true;
}

#define TABLE_COMMITS                                                                              \
    "version, committed_at, files_added, rows_added, rows_deleted, next_ordinal, operation,"       \
    " (SELECT name FROM principals WHERE id = principal_id), message, labels::text"                \
    " FROM commits WHERE table_id = $1"

static void read_commit(struct row *row, struct commit_record *commit)
{
    commit->version = row_bigint(row);
    commit->time = row_time(row);
    commit->files = row_bigint(row);
    commit->rows = row_bigint(row);
    commit->rows_deleted = row_bigint(row);
    commit->next_ordinal = row_bigint(row);
    commit->operation = row_text(row);
    commit->author = row_text(row);
    commit->message = row_text(row);
    commit->labels = row_text(row);
}

bool history_list(struct db *db, int32_t table, const struct history_filter *filter,
                  struct page *page, struct commit_record **commits, struct error *err)
{
    struct row rows;

    if (!db_query(db,
                  "SELECT version::text AS after, " TABLE_COMMITS
                  " AND version < coalesce(nullif($2, '')::bigint, 1::bigint << 53)"
                  " AND ($4 IS NULL OR principal_id IN (SELECT id FROM principals WHERE key = $4))"
                  " AND ($5 IS NULL OR strpos(message, $5) > 0)"
                  " AND ($6 IS NULL OR $6 = ANY (string_to_array(operation, ',')))"
                  " AND ($7 IS NULL OR labels ->> $7 = coalesce($8, labels ->> $7))"
                  " ORDER BY version DESC LIMIT $3",
                  PARAMS(param_integer(table), param_text(page->after), page_limit(page),
                         param_text(filter->author_key), param_text(filter->message_part),
                         param_text(filter->operation), param_text(filter->label),
                         param_text(filter->label_value)),
                  &rows, err))
        return false;
    *commits = ARENA_ARRAY(db->arena, struct commit_record, row_count(&rows));
    for (struct commit_record *commit = *commits; page_next(page, &rows); commit++)
        read_commit(&rows, commit);
    return true;
}

bool history_find(struct db *db, int32_t table, int64_t version, struct commit_record *commit,
                  struct error *err)
{
    struct row row;

    if (!history_keep(db, table, version, true, err) ||
        !db_query(db, "SELECT " TABLE_COMMITS " AND version = $2",
                  PARAMS(param_integer(table), param_bigint(version)), &row, err))
        return false;
    if (!row_next(&row))
        return fail(err, ERR_VERSION_NOT_FOUND, "version %" PRId64 " is no commit of this table",
                    version);
    read_commit(&row, commit);
    return true;
}

bool history_poll(struct db *db, struct watch **watches, size_t count, struct error *err)
{
    struct param_array tables = param_array_new(db->arena, SQL_INTEGER),
                       versions = param_array_new(db->arena, SQL_BIGINT);
    struct row rows;

    for (size_t i = 0; i < count; i++) {
        const struct version_watch *awaited = (struct version_watch *)watches[i];

        param_array_add(&tables, param_integer(awaited->table));
        param_array_add(&versions, param_bigint(awaited->version));
    }
    if (!db_query(db,
                  "SELECT n - 1 FROM unnest($1, $2) WITH ORDINALITY w (id, version, n), head(id) h"
                  " WHERE h.version > w.version",
                  PARAMS(param_array(&tables), param_array(&versions)), &rows, err))
        return false;
    while (row_next(&rows))
        watches[row_bigint(&rows)]->is_over = true;
    return true;
}
