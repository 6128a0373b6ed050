#include "metadata/recovery.h"

#include "db/query.h"

VALUE_QUERY(block_to_reserve, BIGINT,
            "SELECT block FROM block_to_reserve($headroom) block WHERE block IS NOT NULL");

bool meta_block_to_reserve(struct db *db, int64_t headroom, int64_t *block, bool *is_needed,
                           struct error *err)
{
    return DB_FIND(db, block_to_reserve, ARGS(arg_integer("headroom", headroom)), NULL, block,
                   is_needed, err);
}

STATEMENT(lock_reservation, "SELECT lock_reservation()");

bool meta_lock_reservation(struct db *db, struct error *err)
{
    return db_run(db, &lock_reservation, NO_ARGS, err);
}

VALUE_QUERY(use_block, BIGINT, "SELECT coalesce(use_block($block), 0)");

bool meta_use_block(struct db *db, int64_t block, int64_t *skipped_to, struct error *err)
{
    return DB_ONE(db, use_block, ARGS(arg_integer("block", block)), NULL, skipped_to, err);
}

VALUE_QUERY(lost_version, BIGINT, "SELECT coalesce(lost_version, 0) FROM catalog");

bool meta_lost_version(struct db *db, int64_t *version, struct error *err)
{
    return DB_ONE(db, lost_version, NO_ARGS, NULL, version, err);
}

static const struct db_column verdict_columns[] = {
    COLUMN(struct marker_verdict, is_owner, BOOLEAN),
    COLUMN(struct marker_verdict, is_foreign, BOOLEAN),
    COLUMN(struct marker_verdict, must_write, BOOLEAN),
    COLUMN(struct marker_verdict, epoch, INTEGER),
    END_OF_COLUMNS,
};

QUERY(judge_marker, struct marker_verdict, verdict_columns,
      "SELECT standing = 'owner' AS is_owner, standing = 'foreign' AS is_foreign, must_write, epoch"
      " FROM judge_marker(marked => $marked, new_beat => $new_beat, every => $every)");

bool meta_judge_marker(struct db *db, const char *marked, const char *new_beat, int64_t every,
                       struct marker_verdict *verdict, struct error *err)
{
    return DB_ONE(db, judge_marker,
                  ARGS(arg_text("marked", marked), arg_text("new_beat", new_beat),
                       arg_integer("every", every)),
                  NULL, verdict, err);
}

static const struct db_column epoch_columns[] = {
    COLUMN(struct epoch, number, INTEGER),
    COLUMN(struct epoch, last_kept, BIGINT),
    COLUMN(struct epoch, first_version, BIGINT),
    END_OF_COLUMNS,
};

QUERY(begin_epoch, struct epoch, epoch_columns,
      "SELECT number, last_kept, first_version FROM begin_epoch($marked_epoch, $seal_key, "
      "$new_beat)");

bool meta_begin_epoch(struct db *db, int32_t marked_epoch, struct digest seal_key,
                      const char *new_beat, struct epoch *epoch, struct error *err)
{
    return DB_ONE(db, begin_epoch,
                  ARGS(arg_integer("marked_epoch", marked_epoch),
                       arg_bytes("seal_key", BYTES_OF(seal_key)), arg_text("new_beat", new_beat)),
                  NULL, epoch, err);
}
