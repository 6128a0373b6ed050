#include "db/exchange.h"

#include <poll.h>
#include <stdatomic.h>
#include <sys/socket.h>

#include "db/errors.h"
#include "db/settings.h"

enum { STANDBY_PATIENCE_MS = 5000 };

/* Unlike SET TRANSACTION, this draws no warning in a transaction that has no BEGIN. */
static const char read_committed[] = "SET transaction_isolation = 'read committed'";
static const char enter_transaction[] = "SELECT tarn.enter_transaction($1, $2, $3, $4, $5, $6)";
static const char have_prepared[] = "SELECT tarn.have_prepared($1, $2, $3)";

/* Set for good once a session has lost a statement that it had noted as prepared. */
static atomic_bool are_notes_doubted;

static void send_ahead(struct exchange *exchange, const char *sql, const char *const *values,
                       int count)
{
    if (!PQsendQueryParams(exchange->connection->pg, sql, count, NULL, values, NULL, NULL, 0))
        exchange->is_broken = true;
}

/* A connection that has not joined cannot count on any function, and only gets the settings. */
static void send_opening(struct exchange *exchange, const char *first,
                         const struct wanted_statement *wanted)
{
    const struct admission *admission = exchange->connection->admission;

    send_ahead(exchange, first, NULL, 0);
    if (admission) {
        const char *values[] = {settings_array,
                                admission->rank,
                                admission->state,
                                wanted ? wanted->name : NULL,
                                wanted ? wanted->sql : NULL,
                                are_notes_doubted ? "true" : "false"};

        send_ahead(exchange, enter_transaction, values, COUNT_OF(values));
    } else {
        send_ahead(exchange, set_for_transaction, NULL, 0);
    }
    exchange->opening_count = 2;
    exchange->connection->transaction_number++;
}

struct exchange exchange_start(struct db_connection *connection,
                               const struct wanted_statement *wanted)
{
    struct exchange exchange = {connection};

    if (connection->pooler == POOLER_NONE)
        return exchange;
    exchange.is_broken = !PQenterPipelineMode(connection->pg);
    if (PQtransactionStatus(connection->pg) == PQTRANS_IDLE) {
        send_opening(&exchange, read_committed, wanted);
    } else if (wanted) {
        const char *values[] = {wanted->name, wanted->sql, are_notes_doubted ? "true" : "false"};

        send_ahead(&exchange, have_prepared, values, COUNT_OF(values));
    }
    return exchange;
}

/* libpq takes it for a lost connection, and reports that. */
static void hang_up(struct db_connection *connection)
{
    connection->is_spent = true;
    shutdown(PQsocket(connection->pg), SHUT_RDWR);
    (void)PQconsumeInput(connection->pg);
}

/* The primary may take its time, since there is no other to turn to. */
static PGresult *next_result(struct db_connection *connection)
{
    PGconn *pg = connection->pg;

    while (connection->is_to_standby && PQisBusy(pg)) {
        struct pollfd socket = {.fd = PQsocket(pg), .events = POLLIN};

        if (poll(&socket, 1, STANDBY_PATIENCE_MS) == 0) {
            connection->has_timed_out = true;
            hang_up(connection);
        }
        if (!PQconsumeInput(pg))
            break;
    }
    return PQgetResult(pg);
}

/* Keeps the first error, or else the last result. Gives how many results came before that one. */
static int read_results(struct exchange *exchange)
{
    struct db_connection *connection = exchange->connection;
    bool is_pipelined = PQpipelineStatus(connection->pg) != PQ_PIPELINE_OFF;
    int place = -1;

    for (;;) {
        PGresult *result = next_result(connection);

        if (!result && is_pipelined) /* NULL follows each statement's result */
            result = next_result(connection);
        if (!result || PQresultStatus(result) == PGRES_PIPELINE_SYNC) {
            PQclear(result);
            return place;
        }
        if (exchange->result && PQresultStatus(exchange->result) == PGRES_FATAL_ERROR) {
            PQclear(result);
        } else {
            PQclear(exchange->result);
            exchange->result = result;
            place++;
        }
    }
}

/*
 * An opening fails if the database is no longer as the connection found it, and then nothing has
 * run. That is not known if the connection was lost, since replies may have been lost with it.
 */
static void judge_failure(const struct exchange *exchange, int place)
{
    struct db_connection *connection = exchange->connection;
    bool lacks_statement = db_has_state(exchange->result, SQLSTATE_NO_SUCH_STATEMENT);
    bool is_refused =
        place < exchange->opening_count && !db_has_state(exchange->result, SQLSTATE_LOCK_TIMEOUT);

    if (PQstatus(connection->pg) != CONNECTION_OK || !(lacks_statement || is_refused))
        return;
    if (lacks_statement)
        are_notes_doubted = true;
    connection->is_spent = true;
    connection->is_turned_back = exchange->opening_count > 0;
}

bool exchange_finish(struct exchange *exchange, bool is_sent, struct error *err)
{
    struct db_connection *connection = exchange->connection;
    PGconn *pg = connection->pg;
    bool is_pipelined = PQpipelineStatus(pg) != PQ_PIPELINE_OFF;

    if (!is_sent || exchange->is_broken || (is_pipelined && !PQpipelineSync(pg))) {
        hang_up(connection);
        return db_connection_check(connection, NULL, err);
    }

    int place = read_results(exchange);
    if (is_pipelined && !PQexitPipelineMode(pg))
        hang_up(connection);
    if (db_connection_check(connection, exchange->result, err))
        return true;
    judge_failure(exchange, place);
    return false;
}

bool exchange_begin(struct db_connection *connection, const char *begin, struct error *err)
{
    struct exchange exchange = {connection};

    if (connection->pooler == POOLER_NONE)
        return exchange_script(connection, begin, err);
    exchange.is_broken = !PQenterPipelineMode(connection->pg);
    send_opening(&exchange, begin, NULL);

    bool ok = exchange_finish(&exchange, true, err);
    arena_reset(connection->scratch);
    return ok;
}

bool exchange_script(struct db_connection *connection, const char *sql, struct error *err)
{
    struct exchange exchange = {connection};
    bool ok = exchange_finish(&exchange, PQsendQuery(connection->pg, sql), err);

    arena_reset(connection->scratch);
    return ok;
}
