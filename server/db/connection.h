/* One connection to PostgreSQL, or to a pooler. For one thread at a time, within db/. */
#ifndef TARN_DB_CONNECTION_H
#define TARN_DB_CONNECTION_H

#include <libpq-fe.h>

#include "base/arena.h"
#include "base/error.h"

enum pooler {
    POOLER_NONE,      /* the connection is one session of the server */
    POOLER_PLAIN,     /* each transaction may run in another session */
    POOLER_PREPARING, /* the same, but the pooler takes our prepared statements along */
};

/* What a connection through a pooler found when it joined the daemons (db/presence.h). */
struct admission {
    const char *installation; /* changes with every upgrade */
    const char *state;        /* also changes with the server and the epoch */
    const char *rank;         /* of this daemon's version */
};

struct db_connection {
    PGconn *pg;
    struct arena *arena;   /* lasts as long as the connection, and holds it */
    struct arena *scratch; /* is reset after each statement */
    bool is_to_standby;
    enum pooler pooler;
    const struct admission *admission; /* NULL unless it has joined through a pooler */

    bool is_spent;       /* it no longer leads where it did, so it is not used again */
    bool is_turned_back; /* that showed before its transaction did anything, so another can try */
    bool has_timed_out;

    struct prepared **prepared;  /* by the statement's number; NULL until the first */
    unsigned prepare_count;      /* gives each attempt a new name */
    uint64_t transaction_number; /* rises with each opening (db/exchange.h) */
    int64_t shared_until;        /* monotonic, for db/shared_reads.h */

    struct db_connection *next_idle;
};

/* Only connects. db/session.h gives one that is ready for statements. */
MUST_USE bool db_connection_open(const char *uri, bool is_to_standby,
                                 struct db_connection **connection, struct error *err);
void db_connection_close(struct db_connection *connection);
/* Connects as a daemon does, and closes. Gives libpq's message, or NULL if it could connect. */
const char *db_connection_refusal(struct arena *arena, const char *uri);
/* Whether the server has closed an idle connection. It does not wait, and sends nothing. */
bool db_connection_has_ended(const struct db_connection *connection);

/* Hands a result to the scratch arena, and fails if it is an error or NULL. */
MUST_USE bool db_connection_check(struct db_connection *connection, PGresult *result,
                                  struct error *err);

#endif
