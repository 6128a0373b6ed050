#include "db/prepare.h"

#include <stdlib.h>
#include <string.h>

#include "base/crypto.h"
#include "db/exchange.h"

/* The linker defines these two for the section that DEFINE_STATEMENT names. */
extern const struct statement first_statement[] __asm__("__start_tarn_statements");
extern const struct statement end_of_statements[] __asm__("__stop_tarn_statements");

static size_t statement_number(const struct statement *statement)
{
    return ((uintptr_t)statement - (uintptr_t)first_statement) / sizeof(*statement);
}

/* Counts from 1, as PostgreSQL does. A name that is new becomes the next parameter. */
static size_t parameter_number(struct arena *arena, struct prepared *prepared, const char *name,
                               size_t length)
{
    for (size_t i = 0; i < prepared->parameter_count; i++)
        if (bytes_equal(bytes_of_text(prepared->parameters[i].name),
                        (struct bytes){(const uint8_t *)name, length}))
            return i + 1;
    ARENA_PUSH(arena, prepared->parameters, prepared->parameter_count)->name =
        arena_copy(arena, name, length);
    return prepared->parameter_count;
}

/* Turns each $name into the $1, $2 and so on that PostgreSQL takes. */
static const char *number_parameters(const struct db_connection *connection, const char *sql,
                                     struct prepared *prepared)
{
    struct buf text = {.arena = connection->arena};

    while (*sql) {
        size_t length = *sql == '$' ? strspn(sql + 1, "abcdefghijklmnopqrstuvwxyz_") : 0;

        if (length == 0)
            buf_byte(&text, (uint8_t)*sql);
        else
            buf_printf(&text, "$%zu",
                       parameter_number(connection->arena, prepared, sql + 1, length));
        sql += 1 + length;
    }
    return buf_string(&text);
}

static Oid oid_in(const PGresult *result, int row, const char *column)
{
    return (Oid)strtoul(PQgetvalue(result, row, PQfnumber(result, column)), NULL, 10);
}

/* Looks up the fields of a composite type, or of the elements of an array of one. */
static bool describe_composite(struct db_connection *connection, Oid oid, struct wire_type *type,
                               struct error *err)
{
    static const char list_fields[] =
        "SELECT t.oid, attname, atttypid FROM pg_type t JOIN pg_attribute ON attrelid = t.typrelid"
        " WHERE t.oid = (SELECT coalesce(nullif(typelem, 0), oid) FROM pg_type WHERE oid = $1)"
        " AND attnum > 0 AND NOT attisdropped ORDER BY attnum";
    const char *text = arena_printf(connection->scratch, "%u", oid);
    struct exchange exchange = exchange_start(connection, NULL);
    bool is_sent = PQsendQueryParams(connection->pg, list_fields, 1, NULL, &text, NULL, NULL, 0);

    if (!exchange_finish(&exchange, is_sent, err))
        return false;

    const PGresult *fields = exchange.result;
    if (PQntuples(fields) == 0)
        return fail(err, ERR_INTERNAL, "$%s has a type that cannot be sent; cast it", type->name);
    type->oid = oid_in(fields, 0, "oid");
    type->is_array = type->oid != oid;
    for (int i = 0; i < PQntuples(fields); i++) {
        struct wire_type *field = ARENA_PUSH(connection->arena, type->fields, type->field_count);

        field->name =
            arena_strdup(connection->arena, PQgetvalue(fields, i, PQfnumber(fields, "attname")));
        if (!wire_builtin_type(oid_in(fields, i, "atttypid"), field) || field->is_array)
            return fail(err, ERR_INTERNAL, "the field \"%s\" cannot be sent", field->name);
    }
    return true;
}

static bool describe_parameters(struct db_connection *connection, const PGresult *description,
                                struct prepared *prepared, struct error *err)
{
    if ((size_t)PQnparams(description) != prepared->parameter_count)
        return fail(err, ERR_INTERNAL, "every parameter needs a name");
    for (size_t i = 0; i < prepared->parameter_count; i++) {
        struct wire_type *type = &prepared->parameters[i];
        Oid oid = PQparamtype(description, (int)i);

        if (!wire_builtin_type(oid, type) && !describe_composite(connection, oid, type, err))
            return false;
    }
    return true;
}

/* So that no member is left as it was. */
static bool check_none_lacks(const PGresult *description, const struct db_column *wanted,
                             struct error *err)
{
    if (!wanted->name)
        return PQnfields(description) == 1 || fail(err, ERR_INTERNAL, "it must give one column");
    for (size_t i = 0; i < record_column_count(wanted); i++) {
        const char *name = record_column_name(wanted, i);

        if (PQfnumber(description, name) < 0)
            return fail(err, ERR_INTERNAL, "it lacks the column \"%s\"", name);
    }
    return true;
}

static bool match_columns(struct arena *arena, const PGresult *description,
                          const struct statement *statement, struct prepared *prepared,
                          struct error *err)
{
    const struct db_column *wanted = statement->columns;
    size_t count = (size_t)PQnfields(description);

    if (wanted->record_size != statement->row_size)
        return fail(err, ERR_INTERNAL, "its columns are those of another struct");
    if (!check_none_lacks(description, wanted, err))
        return false;
    prepared->columns = ARENA_ARRAY(arena, struct db_column, count);
    prepared->column_count = count;
    for (int i = 0; i < PQnfields(description); i++) {
        const char *name = PQfname(description, i);
        struct db_column *column = &prepared->columns[i];

        if (!wanted->name)
            *column = *wanted;
        else if (!record_find_column(wanted, name, column))
            return fail(err, ERR_INTERNAL, "its record has no column \"%s\"", name);
        else if (PQfnumber(description, name) != i)
            return fail(err, ERR_INTERNAL, "it gives \"%s\" twice", name);
        if (!wire_can_read(PQftype(description, i), column->type))
            return fail(err, ERR_INTERNAL, "it gives \"%s\" as another type", name);
    }
    return true;
}

/*
 * A pooler's sessions outlive daemons and upgrades, and serve several daemons. So a statement's
 * text says which installation it is for, and its name is a digest of the text.
 */
static void name_statement(struct db_connection *connection, const struct statement *statement,
                           struct prepared *prepared)
{
    struct arena *arena = connection->arena;

    if (connection->pooler == POOLER_NONE) {
        prepared->name = arena_printf(arena, "%u_%s", connection->prepare_count++, statement->name);
    } else if (connection->admission) {
        prepared->sql =
            arena_printf(arena, "/* %s */ %s", connection->admission->installation, prepared->sql);
        prepared->is_on_demand = connection->pooler == POOLER_PLAIN;
        prepared->name = arena_printf(arena, "tarn_%.32s_%u",
                                      digest_text(digest_of(bytes_of_text(prepared->sql))).hex,
                                      prepared->is_on_demand ? 0 : connection->prepare_count++);
    }
}

/* A statement that we cannot leave in the session is described in the exchange that parses it. */
static bool parse_and_describe(struct db_connection *connection, const struct prepared *prepared,
                               const PGresult **description, struct error *err)
{
    const char *name = prepared->name && !prepared->is_on_demand ? prepared->name : "";
    struct exchange exchange = exchange_start(connection, NULL);
    bool is_sent = PQsendPrepare(connection->pg, name, prepared->sql, 0, NULL);

    if (*name) {
        if (!exchange_finish(&exchange, is_sent, err))
            return false;
        exchange = exchange_start(connection, NULL);
    }
    if (!exchange_finish(&exchange, is_sent && PQsendDescribePrepared(connection->pg, name), err))
        return false;
    *description = exchange.result;
    return true;
}

static bool prepare_anew(struct db_connection *connection, const struct statement *statement,
                         struct prepared *prepared, struct error *err)
{
    const PGresult *description;

    prepared->sql = number_parameters(connection, statement->sql, prepared);
    name_statement(connection, statement, prepared);
    if (!parse_and_describe(connection, prepared, &description, err))
        return false;
    if (!describe_parameters(connection, description, prepared, err))
        return false;
    return !statement->columns ||
           match_columns(connection->arena, description, statement, prepared, err);
}

bool prepare_statement(struct db_connection *connection, const struct statement *statement,
                       struct prepared **prepared, struct error *err)
{
    if (!connection->prepared)
        connection->prepared =
            ARENA_ARRAY(connection->arena, struct prepared *, statement_number(end_of_statements));

    struct prepared **slot = &connection->prepared[statement_number(statement)];
    if (!*slot) {
        struct prepared *fresh = ARENA_NEW(connection->arena, struct prepared);

        if (!prepare_anew(connection, statement, fresh, err)) {
            if (err->code == ERR_INTERNAL) /* other errors are shown to clients */
                error_prefix(err, "the statement %s", statement->name);
            return false;
        }
        *slot = fresh;
    }
    *prepared = *slot;
    return true;
}

bool prepare_all(struct db_connection *connection, size_t *count, struct error *err)
{
    struct prepared *prepared;
    bool ok = true;

    for (*count = 0; ok && *count < statement_number(end_of_statements); ++*count) {
        ok = prepare_statement(connection, &first_statement[*count], &prepared, err);
        arena_reset(connection->scratch);
    }
    return ok;
}
