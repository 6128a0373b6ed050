#include "db/execute.h"

#include "db/exchange.h"
#include "db/prepare.h"

enum { BINARY = 1 };

/* The arrays that libpq takes. */
struct bound_parameters {
    const char **values;
    int *sizes, *formats;
};

static bool bind_parameters(struct arena *arena, const struct prepared *prepared,
                            const struct db_arg *args, struct bound_parameters *bound,
                            struct error *err)
{
    size_t count = prepared->parameter_count;

    *bound =
        (struct bound_parameters){ARENA_ARRAY(arena, const char *, count),
                                  ARENA_ARRAY(arena, int, count), ARENA_ARRAY(arena, int, count)};
    for (size_t i = 0; i < count; i++) {
        struct buf value = {.arena = arena};
        bool is_null;

        if (!wire_write(&value, &prepared->parameters[i], args, &is_null, err))
            return false;
        bound->values[i] = is_null ? NULL : buf_string(&value);
        bound->sizes[i] = (int)value.size;
        bound->formats[i] = BINARY;
    }
    return true;
}

static struct bytes cell_of(const PGresult *result, int row, int column)
{
    int size = PQgetlength(result, row, column);

    if (size == 0 && PQgetisnull(result, row, column))
        return (struct bytes){0};
    return (struct bytes){(const uint8_t *)PQgetvalue(result, row, column), (size_t)size};
}

static bool read_rows(const PGresult *result, const struct prepared *prepared, size_t row_size,
                      struct destination *into, struct error *err)
{
    size_t wanted = into->rows ? MIN(into->count, 1) : into->count;

    if (!into->rows)
        into->rows = arena_alloc(into->arena, wanted * row_size);
    for (size_t row = 0; row < wanted; row++) {
        uint8_t *record = (uint8_t *)into->rows + row * row_size;

        for (int i = 0; i < (int)prepared->column_count; i++)
            if (!wire_read(into->arena, cell_of(result, (int)row, i), &prepared->columns[i], record,
                           err))
                return fail_within(err, "the column \"%s\"", PQfname(result, i));
    }
    return true;
}

static bool send_statement(PGconn *pg, const struct prepared *prepared,
                           const struct bound_parameters *bound)
{
    int count = (int)prepared->parameter_count;

    if (prepared->name)
        return PQsendQueryPrepared(pg, prepared->name, count, bound->values, bound->sizes,
                                   bound->formats, BINARY);
    return PQsendQueryParams(pg, prepared->sql, count, NULL, bound->values, bound->sizes,
                             bound->formats, BINARY);
}

static bool may_be_lacking(const struct db_connection *connection, const struct prepared *prepared)
{
    return prepared->is_on_demand && (PQtransactionStatus(connection->pg) == PQTRANS_IDLE ||
                                      prepared->last_run_in != connection->transaction_number);
}

static bool execute(struct db_connection *connection, const struct statement *statement,
                    const struct db_arg *args, struct destination *into, struct error *err)
{
    struct prepared *prepared;
    struct bound_parameters bound;

    if (!prepare_statement(connection, statement, &prepared, err))
        return false;
    if (!bind_parameters(connection->scratch, prepared, args, &bound, err))
        return fail_within(err, "the statement %s", statement->name);

    struct wanted_statement wanted = {prepared->name, prepared->sql};
    struct exchange exchange =
        exchange_start(connection, may_be_lacking(connection, prepared) ? &wanted : NULL);
    if (!exchange_finish(&exchange, send_statement(connection->pg, prepared, &bound), err))
        return false;
    prepared->last_run_in = connection->transaction_number;
    into->count = (size_t)PQntuples(exchange.result);
    if (statement->columns && !read_rows(exchange.result, prepared, statement->row_size, into, err))
        return fail_within(err, "the statement %s", statement->name);
    return true;
}

bool execute_statement(struct db_connection *connection, const struct statement *statement,
                       const struct db_arg *args, struct destination *into, struct error *err)
{
    bool ok = execute(connection, statement, args, into, err);

    arena_reset(connection->scratch);
    return ok;
}
