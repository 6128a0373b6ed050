#include "db/presence.h"

#include "db/execute.h"

/* Daemons of other releases take these too, so the numbers can never change. */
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
VALUE_QUERY(poll_stop_lock, BOOLEAN,
            "SELECT NOT pg_try_advisory_xact_lock_shared(" STOP_LOCKS ", $rank)");
VALUE_QUERY(exclude_daemons, BOOLEAN, "SELECT pg_try_advisory_xact_lock(" PRESENCE_LOCK ")");
STATEMENT(close_gate, "SELECT pg_advisory_xact_lock(" GATE_LOCK ")");
VALUE_QUERY(take_stop_locks, BOOLEAN,
            "SELECT count(pg_try_advisory_lock(" STOP_LOCKS ", objid::integer)) > 0 FROM pg_locks"
            " WHERE locktype = 'advisory' AND objsubid = 2 AND classid::integer = " VERSION_LOCKS
            " AND objid::integer < $rank"
            " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())");

static struct db_arg arg_rank(const char *version)
{
    return arg_integer("rank", version_rank(version));
}

bool presence_join(struct db_connection *connection, const struct build *own, struct arena *arena,
                   struct build *installed, struct error *err)
{
    if (!execute_statement(connection, &take_locks, ARGS(arg_rank(own->version)),
                           &(struct destination){0}, err))
        return false;
    return presence_read_installed(connection, arena, installed, err);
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

bool presence_is_asked_to_stop(struct db_connection *connection, const struct build *own,
                               bool *is_asked, struct error *err)
{
    return execute_statement(connection, &poll_stop_lock, ARGS(arg_rank(own->version)),
                             &(struct destination){.rows = is_asked}, err);
}

bool presence_try_exclude(struct db_connection *connection, bool *is_alone, struct error *err)
{
    return execute_statement(connection, &exclude_daemons, NO_ARGS,
                             &(struct destination){.rows = is_alone}, err);
}

bool presence_close_gate(struct db_connection *connection, struct error *err)
{
    return execute_statement(connection, &close_gate, NO_ARGS, &(struct destination){0}, err);
}

bool presence_stop_older(struct db_connection *connection, const char *version,
                         bool *is_any_running, struct error *err)
{
    return execute_statement(connection, &take_stop_locks, ARGS(arg_rank(version)),
                             &(struct destination){.rows = is_any_running}, err);
}
