#include "metadata/passes.h"

#include "db/query.h"
#include "metadata/claims.h"

STATEMENT(drain_queue, "SELECT drain_maintenance_queue($delay)");

bool meta_drain_maintenance_queue(struct db *db, int64_t delay, struct error *err)
{
    return db_run(db, &drain_queue, ARGS(arg_integer("delay", delay)), err);
}

VALUE_QUERY(list_due_lineages, BIGINT, "SELECT due_lineages()");
VALUE_QUERY(claim_due_lineage, BIGINT, "SELECT claim_due_lineage($candidates)");
QUERY(read_due_lineage, struct lineage, forked_lineage_columns,
      "SELECT id AS lineage_id, relation_id, file_set_id, " FORK_COLUMNS " FROM lineages"
      " WHERE id = $id AND (SELECT due_at <= now() AND NOT is_paused FROM maintenance_state"
      "  WHERE lineage_id = id)");

bool meta_claim_due_lineage(struct db *claim, struct db *db, struct arena *arena,
                            struct lineage *lineage, bool *found, struct error *err)
{
    static const struct claim_kind kind = {&list_due_lineages, &claim_due_lineage,
                                           &read_due_lineage};

    return meta_claim(claim, db, &kind, arena, lineage, found, err);
}

VALUE_QUERY(begin_pass, BIGINT, "SELECT coalesce(begin_pass($lineage_id), 0)");

bool meta_begin_pass(struct db *db, struct lineage lineage, int64_t *seen_calls, struct error *err)
{
    return DB_ONE(db, begin_pass, ARGS(ARG_LINEAGE(lineage)), NULL, seen_calls, err);
}

static const struct db_column subject_columns[] = {
    OPTIONAL_COLUMN(struct pass_subject, is_due_for_purge, BOOLEAN),
    COLUMN(struct pass_subject, revision, INTEGER),
    COLUMN(struct pass_subject, file_size, BIGINT),
    END_OF_COLUMNS,
};

QUERY(read_subject, struct pass_subject, subject_columns,
      "SELECT CASE WHEN coalesce(dropped_at, retired_at) IS NOT NULL THEN begin_purge(l.id) END"
      "  AS is_due_for_purge, file_size,"
      " revision + (SELECT revision FROM namespaces WHERE id = r.namespace_id) AS revision"
      " FROM lineages l, relations r"
      " WHERE l.id = $lineage_id AND r.id = $relation_id");

bool meta_read_pass_subject(struct db *db, struct lineage lineage, struct pass_subject *subject,
                            bool *found, struct error *err)
{
    return DB_FIND(db, read_subject, ARGS(ARG_LINEAGE(lineage)), NULL, subject, found, err);
}

VALUE_QUERY(is_in_use, BOOLEAN,
            "SELECT coalesce((SELECT is_in_use(l) FROM lineages l WHERE id = $lineage_id), false)");

bool meta_is_in_use(struct db *db, struct lineage lineage, bool *is_used, struct error *err)
{
    return DB_ONE(db, is_in_use, ARGS(ARG_LINEAGE(lineage)), NULL, is_used, err);
}

static const struct db_column outcome_columns[] = {
    COLUMN(struct pass_outcome, seen_calls, BIGINT),
    COLUMN(struct pass_outcome, has_more, BOOLEAN),
    COLUMN(struct pass_outcome, has_changed, BOOLEAN),
    OPTIONAL_COLUMN(struct pass_outcome, failure, TEXT),
    COLUMN(struct pass_outcome, is_outage, BOOLEAN),
    END_OF_COLUMNS,
};

STATEMENT(
    end_pass,
    "SELECT end_pass(of_lineage => $lineage_id, seen_calls => $seen_calls, has_more => $has_more,"
    " has_changed => $has_changed, why_failed => $failure, is_outage => $is_outage)");

bool meta_end_pass(struct db *db, struct lineage lineage, const struct pass_outcome *outcome,
                   struct error *err)
{
    return db_run(db, &end_pass, ARGS(ARG_LINEAGE(lineage), ARG_FIELDS(outcome_columns, outcome)),
                  err);
}

VALUE_QUERY(expire_history, BOOLEAN, "SELECT expire_history($lineage_id, $limit)");

bool meta_expire_history(struct db *db, struct lineage lineage, int32_t limit, bool *has_more,
                         struct error *err)
{
    return DB_ONE(db, expire_history, ARGS(ARG_LINEAGE(lineage), arg_integer("limit", limit)), NULL,
                  has_more, err);
}

VALUE_QUERY(purge_lineage, BOOLEAN, "SELECT purge_lineage($lineage_id, $limit)");

bool meta_purge_some(struct db *db, struct lineage lineage, int32_t limit, bool *has_more,
                     struct error *err)
{
    return DB_ONE(db, purge_lineage, ARGS(ARG_LINEAGE(lineage), arg_integer("limit", limit)), NULL,
                  has_more, err);
}

VALUE_QUERY(drop_expired_branch, BOOLEAN, "SELECT drop_expired_branch()");

bool meta_drop_expired_branch(struct db *db, bool *found, struct error *err)
{
    return DB_ONE(db, drop_expired_branch, NO_ARGS, NULL, found, err);
}
