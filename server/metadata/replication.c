#include "metadata/replication.h"

#include "db/query.h"

static const struct db_column position_columns[] = {
    COLUMN(struct wal_position, database, TEXT),
    OPTIONAL_COLUMN(struct wal_position, timeline, INTEGER),
    OPTIONAL_COLUMN(struct wal_position, block, BIGINT),
    OPTIONAL_COLUMN(struct wal_position, lsn, BIGINT),
    END_OF_COLUMNS,
};

/* The name of a WAL file begins with its timeline. */
#define TIMELINE_OF_FLUSHED "('x' || left(pg_walfile_name(flushed), 8))::bit(32)::integer"

/* A commit is flushed before it is visible. */
QUERY(flushed_position, struct wal_position, position_columns,
      "SELECT this_database() AS database, last_block::bigint AS block,"
      " " TIMELINE_OF_FLUSHED " AS timeline, (flushed - '0/0')::bigint AS lsn"
      " FROM catalog, pg_current_wal_flush_lsn() flushed WHERE own_ceiling() IS NOT NULL");

bool meta_flushed_position(struct db *primary, struct arena *arena, struct wal_position *position,
                           bool *found, struct error *err)
{
    return DB_FIND(primary, flushed_position, NO_ARGS, arena, position, found, err);
}

static const struct db_column replay_columns[] = {
    COLUMN(struct replay_state, is_standby, BOOLEAN),
    COLUMN(struct replay_state, shows_receiver, BOOLEAN),
    COLUMN(struct replay_state, is_streaming, BOOLEAN),
    COLUMNS_OF(struct replay_state, position, position_columns),
    END_OF_COLUMNS,
};

#define SELECT_RECEIVER                                                                            \
    "SELECT pg_is_in_recovery() AS is_standby,"                                                    \
    " pg_has_role('pg_read_all_stats', 'USAGE') AS shows_receiver,"                                \
    " r.status IS NOT DISTINCT FROM 'streaming' AS is_streaming,"

/*
 * A standby receives a timeline only if all that it has replayed belongs to that one's history.
 * The timeline of pg_control_checkpoint() will not do: it lags until the next restartpoint.
 */
QUERY(replay_state, struct replay_state, replay_columns,
      SELECT_RECEIVER
      " this_database() AS database, r.received_tli AS timeline, last_block::bigint AS block,"
      " (pg_last_wal_replay_lsn() - '0/0')::bigint AS lsn"
      " FROM catalog LEFT JOIN pg_stat_wal_receiver r ON true");

bool meta_replay_state(struct db *standby, struct arena *arena, struct replay_state *state,
                       struct error *err)
{
    *state = (struct replay_state){0};
    return DB_ONE(standby, replay_state, NO_ARGS, arena, state, err);
}

static const struct db_column log_columns[] = {
    COLUMNS_OF(struct log_state, replay, replay_columns),
    COLUMN(struct log_state, started_at, TIME),
    COLUMN(struct log_state, role, TEXT),
    END_OF_COLUMNS,
};

QUERY(log_state, struct log_state, log_columns,
      SELECT_RECEIVER
      " concat_ws('/', system_identifier, d.oid) AS database, NULL::bigint AS block,"
      " coalesce(r.received_tli, " TIMELINE_OF_FLUSHED ") AS timeline,"
      " (coalesce(flushed, pg_last_wal_replay_lsn()) - '0/0')::bigint AS lsn,"
      " pg_postmaster_start_time() AS started_at, quote_ident(current_user) AS role"
      " FROM pg_control_system(), pg_database d LEFT JOIN pg_stat_wal_receiver r ON true,"
      " (SELECT CASE WHEN NOT pg_is_in_recovery() THEN pg_current_wal_flush_lsn() END) f (flushed)"
      " WHERE d.datname = current_database()");

bool meta_log_state(struct db *db, struct arena *arena, struct log_state *state, struct error *err)
{
    *state = (struct log_state){0};
    return DB_ONE(db, log_state, NO_ARGS, arena, state, err);
}

/* Locking a row writes to the log, so the statement's commit waits. The lock keeps nobody out. */
STATEMENT(await_replication, "SELECT FROM catalog"
                             " WHERE current_setting('synchronous_standby_names') <> ''"
                             " FOR KEY SHARE");

bool meta_await_replication(struct db *db, struct error *err)
{
    db_rollback(db);
    return db_run(db, &await_replication, NO_ARGS, err);
}
