/* One connection to PostgreSQL, with its session set up. For one thread at a time, within db/. */
#ifndef TARN_DB_CONNECTION_H
#define TARN_DB_CONNECTION_H

#include <libpq-fe.h>

#include "base/arena.h"
#include "base/error.h"

struct db_connection {
    PGconn *pg;
    struct arena *arena;   /* lasts as long as the connection, and holds it */
    struct arena *scratch; /* is reset after each statement */
    bool is_read_only;     /* its server has become a standby, so it is not used again */

    const struct prepared **prepared; /* by the statement's number; NULL until the first */
    unsigned prepare_count;           /* gives each attempt a new name */

    struct db_connection *next_idle;
};

MUST_USE bool db_connection_open(const char *uri, struct db_connection **connection,
                                 struct error *err);
void db_connection_close(struct db_connection *connection);
/* Whether the server has closed an idle connection. It does not wait, and sends nothing. */
bool db_connection_has_ended(const struct db_connection *connection);

/* Hands a result to the scratch arena, and fails if it is an error. */
MUST_USE bool db_connection_check(struct db_connection *connection, PGresult *result,
                                  struct error *err);
/* Any number of statements, without parameters or results. */
MUST_USE bool db_connection_script(struct db_connection *connection, const char *sql,
                                   struct error *err);

#endif
