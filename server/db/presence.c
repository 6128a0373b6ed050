#include "db/presence.h"

#include "db/exchange.h"
#include "db/execute.h"

/* Other releases take these too, as does enter_transaction, so the numbers can never change. */
#define TURN_LOCK "x'7461726e'::bigint"
#define PRESENCE_LOCK "x'7461726f'::bigint"
#define GATE_LOCK "x'74617270'::bigint"
/* Two classes of locks, whose numbers are the ranks of versions. */
#define VERSION_LOCKS "x'74620001'::integer"
#define STOP_LOCKS "x'74620002'::integer"

/* They are taken from left to right. The gate is let go as soon as the statement ends. */
STATEMENT(take_locks, "SELECT pg_advisory_lock_shared(" VERSION_LOCKS ", $rank),"
                      " pg_advisory_lock_shared(" PRESENCE_LOCK "),"
                      " pg_advisory_xact_lock_shared(" GATE_LOCK ")");
QUERY(read_installed_build, struct build, build_columns,
      "SELECT version, oldest_beside, digest FROM installed_build");
VALUE_QUERY(is_in_recovery, BOOLEAN, "SELECT pg_is_in_recovery()");
STATEMENT(take_turn, "SELECT pg_advisory_xact_lock(" TURN_LOCK ")");
VALUE_QUERY(exclude_daemons, BOOLEAN, "SELECT pg_try_advisory_xact_lock(" PRESENCE_LOCK ")");
STATEMENT(close_gate, "SELECT pg_advisory_xact_lock(" GATE_LOCK ")");
STATEMENT(pass_gate, "SELECT pg_advisory_xact_lock_shared(" GATE_LOCK ")");
VALUE_QUERY(take_stop_locks, BOOLEAN,
            "SELECT count(pg_try_advisory_xact_lock(" STOP_LOCKS
            ", objid::integer)) > 0 FROM pg_locks"
            " WHERE locktype = 'advisory' AND objsubid = 2 AND classid::integer = " VERSION_LOCKS
            " AND objid::integer < $rank"
            " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())");

static const struct db_column notice_columns[] = {
    COLUMN(struct upgrade_notice, is_near, BOOLEAN),
    COLUMN(struct upgrade_notice, asks_to_stop, BOOLEAN),
    END_OF_COLUMNS,
};

QUERY(poll_locks, struct upgrade_notice, notice_columns,
      "SELECT NOT pg_try_advisory_xact_lock_shared(" TURN_LOCK ") AS is_near,"
      " NOT pg_try_advisory_xact_lock_shared(" STOP_LOCKS ", $rank) AS asks_to_stop");

static const struct db_column admission_columns[] = {
    COLUMN(struct admission, installation, TEXT),
    COLUMN(struct admission, state, TEXT),
    COLUMN(struct admission, rank, TEXT),
    END_OF_COLUMNS,
};

/* The state is spelled as enter_transaction spells it. */
QUERY(read_admission, struct admission, admission_columns,
      "SELECT concat_ws('/', tableoid, xmin) AS installation, $rank::integer::text AS rank,"
      " concat_ws('/', tableoid, xmin, xmax, pg_postmaster_start_time()) AS state"
      " FROM installed_build");
STATEMENT(touch_installed_build, "UPDATE installed_build SET version = version");
STATEMENT(renew_row, "SELECT renew_presence($id, $rank)");
STATEMENT(delete_row, "DELETE FROM pooled_daemons WHERE id = $id");
/* A database that is about to be upgraded may not have the table yet. */
VALUE_QUERY(find_pooled_daemons, BOOLEAN, "SELECT to_regclass('pooled_daemons') IS NOT NULL");
VALUE_QUERY(find_other_pooled, BOOLEAN,
            "SELECT count(*) > 0 FROM pooled_daemons"
            " WHERE id <> $id AND expires_at > clock_timestamp()");
VALUE_QUERY(stop_older_pooled, BOOLEAN,
            "SELECT count(pg_try_advisory_xact_lock(" STOP_LOCKS ", rank)) > 0 FROM pooled_daemons"
            " WHERE rank < $rank AND expires_at > clock_timestamp()");

static struct db_arg arg_rank(const char *version)
{
    return arg_integer("rank", version_rank(version));
}

static bool run(struct db_connection *connection, const struct statement *statement,
                const struct db_arg *args, struct error *err)
{
    return execute_statement(connection, statement, args, &(struct destination){0}, err);
}

static bool ask(struct db_connection *connection, const struct statement *query,
                const struct db_arg *args, bool *answer, struct error *err)
{
    return execute_statement(connection, query, args, &(struct destination){.rows = answer}, err);
}

static bool ask_of_pooled(struct db_connection *connection, const struct statement *query,
                          const struct db_arg *args, bool *answer, struct error *err)
{
    if (!ask(connection, &find_pooled_daemons, NO_ARGS, answer, err))
        return false;
    return !*answer || ask(connection, query, args, answer, err);
}

bool presence_require_primary(struct db_connection *connection, struct error *err)
{
    bool is_standby;

    if (!ask(connection, &is_in_recovery, NO_ARGS, &is_standby, err))
        return false;
    return !is_standby || fail(err, ERR_UNAVAILABLE, "the database is read-only: it is a standby");
}

/*
 * One transaction keeps to one server. The state is read first, so if the build changes before that
 * is read too, every opening fails.
 */
static bool join_through_pooler(struct db_connection *connection, const struct participant *own,
                                struct arena *arena, struct build *installed, struct error *err)
{
    struct admission *admission = ARENA_NEW(connection->arena, struct admission);

    if (!exchange_begin(connection, "BEGIN ISOLATION LEVEL READ COMMITTED", err) ||
        !presence_require_primary(connection, err))
        return false;
    if (!execute_statement(connection, &read_admission, ARGS(arg_rank(own->build.version)),
                           &(struct destination){connection->arena, admission}, err))
        return false;
    if (!presence_read_installed(connection, arena, installed, err) ||
        !exchange_script(connection, "COMMIT", err))
        return false;
    connection->admission = admission;
    return true;
}

bool presence_join(struct db_connection *connection, const struct participant *own,
                   struct arena *arena, struct build *installed, struct error *err)
{
    if (connection->pooler != POOLER_NONE)
        return join_through_pooler(connection, own, arena, installed, err);
    if (!presence_require_primary(connection, err))
        return false;
    if (!run(connection, &take_locks, ARGS(arg_rank(own->build.version)), err))
        return false;
    return presence_read_installed(connection, arena, installed, err);
}

bool presence_renew(struct db_connection *connection, const struct participant *own,
                    struct error *err)
{
    return !connection->admission ||
           run(connection, &renew_row,
               ARGS(arg_integer("id", own->id), arg_rank(own->build.version)), err);
}

void presence_leave(struct db_connection *connection, const struct participant *own)
{
    struct error ignored; /* the row soon expires anyway */

    if (connection->admission)
        connection->is_spent |=
            !run(connection, &delete_row, ARGS(arg_integer("id", own->id)), &ignored);
}

bool presence_read_installed(struct db_connection *connection, struct arena *arena,
                             struct build *installed, struct error *err)
{
    struct destination into = {arena, installed};

    if (!execute_statement(connection, &read_installed_build, NO_ARGS, &into, err))
        return false;
    if (into.count != 1)
        return fail(err, ERR_INTERNAL, "the table installed_build must have exactly one row");
    return true;
}

bool presence_poll(struct db_connection *connection, const struct participant *own,
                   struct upgrade_notice *notice, struct error *err)
{
    return presence_renew(connection, own, err) &&
           execute_statement(connection, &poll_locks, ARGS(arg_rank(own->build.version)),
                             &(struct destination){.rows = notice}, err);
}

bool presence_pass_gate(struct db_connection *connection, struct error *err)
{
    /* Behind a pooler, the opening of each transaction does it. */
    return connection->pooler != POOLER_NONE || run(connection, &pass_gate, NO_ARGS, err);
}

bool presence_take_turn(struct db_connection *connection, struct error *err)
{
    return run(connection, &take_turn, NO_ARGS, err);
}

/* The rows come first, because the lock would hold up the daemons that they stand for. */
bool presence_try_exclude(struct db_connection *connection, int64_t own_id, bool *is_alone,
                          struct error *err)
{
    bool is_any_pooled;

    *is_alone = false;
    if (!ask_of_pooled(connection, &find_other_pooled, ARGS(arg_integer("id", own_id)),
                       &is_any_pooled, err))
        return false;
    return is_any_pooled || ask(connection, &exclude_daemons, NO_ARGS, is_alone, err);
}

bool presence_turn_back_absent(struct db_connection *connection, struct error *err)
{
    return run(connection, &touch_installed_build, NO_ARGS, err);
}

bool presence_close_gate(struct db_connection *connection, struct error *err)
{
    return run(connection, &close_gate, NO_ARGS, err);
}

bool presence_stop_older(struct db_connection *connection, const char *version,
                         bool *is_any_running, struct error *err)
{
    const struct db_arg *args = ARGS(arg_rank(version));
    bool is_any_pooled;

    if (!ask_of_pooled(connection, &stop_older_pooled, args, &is_any_pooled, err))
        return false;
    if (!ask(connection, &take_stop_locks, args, is_any_running, err))
        return false;
    *is_any_running |= is_any_pooled;
    return true;
}
