#include "metadata/history.h"

#include <inttypes.h>

const struct db_column snapshot_columns[] = {
    OPTIONAL_COLUMN(struct snapshot, version, BIGINT),
    OPTIONAL_COLUMN(struct snapshot, exists, BOOLEAN),
    OPTIONAL_COLUMN(struct snapshot, schema_version, INTEGER),
    OPTIONAL_COLUMN(struct snapshot, next_ordinal, BIGINT),
    OPTIONAL_COLUMN(struct snapshot, edits, BIGINT),
    OPTIONAL_COLUMN_AS("total_files", struct snapshot, files, BIGINT),
    OPTIONAL_COLUMN_AS("total_rows", struct snapshot, rows, BIGINT),
    OPTIONAL_COLUMN_AS("total_bytes", struct snapshot, bytes, BIGINT),
    OPTIONAL_COLUMN(struct snapshot, inline_bytes, BIGINT),
    OPTIONAL_COLUMN(struct snapshot, horizon, BIGINT),
    OPTIONAL_COLUMN(struct snapshot, last_revival, BIGINT),
    END_OF_COLUMNS,
};

#define STATE_COLUMNS                                                                              \
    "exists_after(operation) AS exists, schema_version, next_ordinal, edits, total_files,"         \
    " total_rows, total_bytes, inline_bytes, horizon, last_revival"
#define JOIN_MAINTENANCE " LEFT JOIN maintenance_state m ON m.lineage_id = $lineage_id"

QUERY(read_snapshot, struct snapshot, snapshot_columns,
      "SELECT coalesce($version, version) AS version, " STATE_COLUMNS
      " FROM snapshot($lineage_id, $version, $time)" JOIN_MAINTENANCE);

bool meta_read_snapshot(struct db *db, struct lineage lineage, struct point at,
                        struct snapshot *snapshot, struct error *err)
{
    snapshot->is_head = point_is_head(at);
    return DB_ONE(db, read_snapshot,
                  ARGS(ARG_LINEAGE(lineage),
                       arg_if(at.has_version, arg_integer("version", at.version)),
                       arg_if(at.has_time, arg_time("time", at.time))),
                  NULL, snapshot, err);
}

struct stamped_head {
    struct snapshot head;
    int64_t stamp;
};

static const struct db_column stamped_head_columns[] = {
    COLUMNS_OF(struct stamped_head, head, snapshot_columns),
    OPTIONAL_COLUMN(struct stamped_head, stamp, BIGINT),
    END_OF_COLUMNS,
};

PLAIN_READ(read_head, struct stamped_head, stamped_head_columns,
           "SELECT version, " STATE_COLUMNS
           ", (SELECT * FROM current_stamp($principal, $relation_id)) AS stamp"
           " FROM head($lineage_id)" JOIN_MAINTENANCE);

bool meta_read_head(struct db *db, struct lineage lineage, int32_t principal, struct snapshot *head,
                    int64_t *stamp, struct error *err)
{
    struct stamped_head row = {0};
    bool found; /* if not, the table has been forgotten, and the zeroes say that it is absent */

    if (!DB_FIND(db, read_head, ARGS(ARG_LINEAGE(lineage), arg_integer("principal", principal)),
                 NULL, &row, &found, err))
        return false;
    *head = row.head;
    head->is_head = true;
    *stamp = row.stamp;
    return true;
}

STATEMENT(keep_version, "SELECT keep_version($lineage_id, $version, $with_later)");

bool meta_keep_version(struct db *db, struct lineage lineage, int64_t version, bool with_later,
                       struct error *err)
{
    return db_run(db, &keep_version,
                  ARGS(ARG_LINEAGE(lineage), arg_integer("version", version),
                       arg_boolean("with_later", with_later)),
                  err);
}

/* A fork's inherited schemas all have the version of its first commit, and never expire. */
VALUE_QUERY(first_version, BIGINT,
            "SELECT greatest(version, (SELECT begins_at FROM branch_tables"
            "  WHERE relation_id = $relation_id AND branch_id = $branch))"
            " FROM schemas WHERE lineage_id = $lineage_id AND schema_version = 1");

bool meta_first_version(struct db *db, struct lineage lineage, int64_t *version, struct error *err)
{
    return DB_ONE(db, first_version,
                  ARGS(ARG_LINEAGE(lineage), arg_integer("branch", lineage.fork.branch_id)), NULL,
                  version, err);
}

VALUE_QUERY(latest_version, BIGINT, "SELECT latest_version()");

bool meta_latest_version(struct db *db, int64_t *version, struct error *err)
{
    return DB_ONE(db, latest_version, NO_ARGS, NULL, version, err);
}

VALUE_QUERY(next_version, BIGINT,
            "SELECT version FROM commits WHERE lineage_id = $lineage_id AND version > $version"
            " ORDER BY version LIMIT 1");

bool meta_next_version(struct db *db, struct lineage lineage, int64_t *version, struct error *err)
{
    bool found;

    if (!DB_FIND(db, next_version, ARGS(ARG_LINEAGE(lineage), arg_integer("version", *version)),
                 NULL, version, &found, err))
        return false;
    return found || fail(err, ERR_INVALID_REQUEST, "the table has had no commit since then");
}

VALUE_QUERY(commit_time, TIME, "SELECT committed_at FROM commit_at($lineage_id, $version)");

bool meta_commit_time(struct db *db, struct lineage lineage, int64_t version, int64_t *time,
                      struct error *err)
{
    bool found;

    if (!DB_FIND(db, commit_time, ARGS(ARG_LINEAGE(lineage), arg_integer("version", version)), NULL,
                 time, &found, err))
        return false;
    return found || fail(err, ERR_VERSION_EXPIRED, "that version has just expired");
}

VALUE_QUERY(find_advanced, BIGINT,
            "SELECT n - 1 FROM unnest($lineages::integer[], $versions::bigint[])"
            " WITH ORDINALITY w (id, version, n), head(id) h WHERE h.version > w.version");

bool meta_find_advanced(struct db *db, struct arena *arena, struct lineage_ids lineages,
                        const int64_t *versions, int64_t **indexes, size_t *count,
                        struct error *err)
{
    return DB_ALL(db, find_advanced,
                  ARGS(ARG_ARRAY("lineages", INTEGER, lineages.items, lineages.count),
                       ARG_ARRAY("versions", BIGINT, versions, lineages.count)),
                  arena, indexes, count, err);
}

static const struct db_column commit_columns[] = {
    COLUMN(struct commit_record, version, BIGINT),
    COLUMN(struct commit_record, sort_key, TEXT),
    COLUMN_AS("committed_at", struct commit_record, time, TIME),
    COLUMN_AS("files_added", struct commit_record, files, BIGINT),
    COLUMN_AS("rows_added", struct commit_record, rows, BIGINT),
    COLUMN(struct commit_record, rows_deleted, BIGINT),
    COLUMN(struct commit_record, next_ordinal, BIGINT),
    COLUMN(struct commit_record, edits, BIGINT),
    COLUMN(struct commit_record, operation, TEXT),
    OPTIONAL_COLUMN(struct commit_record, author, TEXT),
    OPTIONAL_COLUMN(struct commit_record, message, TEXT),
    OPTIONAL_COLUMN(struct commit_record, labels, TEXT),
    END_OF_COLUMNS,
};

#define LINEAGE_COMMITS                                                                            \
    "SELECT version, version::text AS sort_key, committed_at, files_added, rows_added,"            \
    " rows_deleted, edits,"                                                                        \
    " next_ordinal, operation, (SELECT name FROM principals WHERE id = principal_id) AS author,"   \
    " message, labels::text FROM commits WHERE lineage_id = $lineage_id"

static const struct db_column filter_columns[] = {
    OPTIONAL_COLUMN(struct history_filter, author_key, TEXT),
    OPTIONAL_COLUMN(struct history_filter, message_part, TEXT),
    OPTIONAL_COLUMN(struct history_filter, operation, TEXT),
    OPTIONAL_COLUMN(struct history_filter, label, TEXT),
    OPTIONAL_COLUMN(struct history_filter, label_value, TEXT),
    END_OF_COLUMNS,
};

QUERY(list_commits, struct commit_record, commit_columns,
      LINEAGE_COMMITS
      " AND version < version_below($after)"
      " AND ($author_key::text IS NULL"
      "      OR principal_id IN (SELECT id FROM principals WHERE key = $author_key))"
      " AND ($message_part::text IS NULL OR strpos(message, $message_part) > 0)"
      " AND ($operation::text IS NULL OR $operation = ANY (string_to_array(operation, ',')))"
      " AND ($label::text IS NULL OR labels ->> $label = coalesce($label_value, labels ->> $label))"
      " ORDER BY version DESC LIMIT $limit");

bool meta_list_commits(struct db *db, struct arena *arena, struct lineage lineage,
                       const struct history_filter *filter, struct page *page,
                       struct commit_record **commits, struct error *err)
{
    const struct db_arg *args =
        ARGS(ARG_LINEAGE(lineage), ARG_FIELDS(filter_columns, filter), ARG_PAGE(page));

    return DB_PAGE(db, list_commits, args, arena, page, commits, err);
}

QUERY(find_commit, struct commit_record, commit_columns, LINEAGE_COMMITS " AND version = $version");

bool meta_find_commit(struct db *db, struct arena *arena, struct lineage lineage, int64_t version,
                      struct commit_record *commit, struct error *err)
{
    bool found;

    if (!DB_FIND(db, find_commit, ARGS(ARG_LINEAGE(lineage), arg_integer("version", version)),
                 arena, commit, &found, err))
        return false;
    return found || fail(err, ERR_VERSION_NOT_FOUND,
                         "version %" PRId64 " is no commit of this table", version);
}

STATEMENT(set_operation, "UPDATE commits SET operation = $operation"
                         " WHERE lineage_id = $lineage_id AND version = $version");

bool meta_set_operation(struct db *db, struct lineage lineage, int64_t version,
                        const char *operation, struct error *err)
{
    return db_run(db, &set_operation,
                  ARGS(ARG_LINEAGE(lineage), arg_integer("version", version),
                       arg_text("operation", operation)),
                  err);
}
