/* Runs a statement on a connection, and reads its rows into structs. */
#ifndef TARN_DB_EXECUTE_H
#define TARN_DB_EXECUTE_H

#include "db/connection.h"
#include "db/statement.h"

/* Where the rows go. What they point to is copied to `arena`, which may be NULL if nothing is. */
struct destination {
    struct arena *arena;
    void *rows;   /* room for the first row alone, or NULL to have all rows allocated */
    size_t count; /* is set to how many the statement gave */
};

MUST_USE bool execute_statement(struct db_connection *connection, const struct statement *statement,
                                const struct db_arg *args, struct destination *into,
                                struct error *err);

#endif
