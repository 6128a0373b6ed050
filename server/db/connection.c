#include "db/connection.h"

#include <poll.h>
#include <string.h>

#include "db/errors.h"
#include "db/session.h"

#define READ_ONLY_TRANSACTION "25006"

static PGconn *connect_to(const char *uri)
{
    /*
     * What follows dbname overrides the URI; what precedes it is a default. These find the primary
     * among several hosts, and notice within half a minute that a host has vanished.
     */
    const char *const settings[][2] = {{"connect_timeout", "5"},
                                       {"target_session_attrs", "read-write"},
                                       {"keepalives_idle", "10"},
                                       {"keepalives_interval", "5"},
                                       {"tcp_user_timeout", "25000"},
                                       {"fallback_application_name", "tarnd"},
                                       {"dbname", uri},
                                       {"client_encoding", "UTF8"}};
    const char *keys[COUNT_OF(settings) + 1] = {0}, *values[COUNT_OF(settings) + 1] = {0};

    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        keys[i] = settings[i][0];
        values[i] = settings[i][1];
    }
    return or_abort(PQconnectdbParams(keys, values, true));
}

static bool start_session(struct db_connection *connection, struct error *err)
{
    if (PQstatus(connection->pg) != CONNECTION_OK)
        return db_fail_unreachable(connection->pg, err);
    return db_connection_script(connection, session_setup, err);
}

bool db_connection_open(const char *uri, struct db_connection **connection, struct error *err)
{
    struct arena *arena = arena_new();
    struct db_connection *opened = ARENA_NEW(arena, struct db_connection);

    *opened = (struct db_connection){connect_to(uri), arena, arena_child(arena)};
    if (!start_session(opened, err)) {
        db_connection_close(opened);
        return false;
    }
    *connection = opened;
    return true;
}

void db_connection_close(struct db_connection *connection)
{
    PQfinish(connection->pg);
    arena_free(connection->arena);
}

/* The server sends nothing on an idle connection, except to say that it is closing it. */
bool db_connection_has_ended(const struct db_connection *connection)
{
    return poll(&(struct pollfd){.fd = PQsocket(connection->pg), .events = POLLIN}, 1, 0) != 0;
}

static void clear_result(void *result)
{
    PQclear(result);
}

bool db_connection_check(struct db_connection *connection, PGresult *result, struct error *err)
{
    ExecStatusType status = PQresultStatus(result);
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);

    arena_defer(connection->scratch, clear_result, result);
    if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK)
        return true;
    connection->is_read_only |= state && strcmp(state, READ_ONLY_TRANSACTION) == 0;
    return db_fail_with_result(connection->pg, result, err);
}

bool db_connection_script(struct db_connection *connection, const char *sql, struct error *err)
{
    bool ok = db_connection_check(connection, PQexec(connection->pg, sql), err);

    arena_reset(connection->scratch);
    return ok;
}
