/* Prepares a statement once on each connection, and checks it against its record. */
#ifndef TARN_DB_PREPARE_H
#define TARN_DB_PREPARE_H

#include "db/connection.h"
#include "db/wire.h"

struct prepared {
    const char *name;             /* in the session, or NULL if it is parsed each time */
    const char *sql;              /* with its parameters numbered */
    bool is_on_demand;            /* a session may lack it, so each transaction must ask for it */
    uint64_t last_run_in;         /* the connection's transaction_number */
    struct wire_type *parameters; /* $1 first */
    size_t parameter_count;
    struct db_column *columns; /* for each column of a result, in its order */
    size_t column_count;
};

/* What it gives lasts as long as the connection. */
MUST_USE bool prepare_statement(struct db_connection *connection, const struct statement *statement,
                                struct prepared **prepared, struct error *err);
/* Prepares every statement of the daemon, and counts them. */
MUST_USE bool prepare_all(struct db_connection *connection, size_t *count, struct error *err);

#endif
