#include "db/query.h"

#include <assert.h>
#include <string.h>

#include "db/exchange.h"
#include "db/execute.h"
#include "db/lookups.h"
#include "db/prepare.h"
#include "db/shared_reads.h"

static bool execute(struct db *db, const struct statement *statement, const struct db_arg *args,
                    struct destination *into, struct error *err)
{
    bool ok = statement->is_plain_read ? shared_read(db, statement, args, into, err)
                                       : db_execute(db, statement, args, into, err);

    return ok && db_undo_lookup(db, err);
}

bool db_run(struct db *db, const struct statement *statement, const struct db_arg *args,
            struct error *err)
{
    assert(!statement->columns);
    return execute(db, statement, args, &(struct destination){0}, err);
}

bool db_find_row(struct db *db, const struct statement *query, const struct db_arg *args,
                 struct arena *arena, void *row, bool *found, struct error *err)
{
    struct destination into = {arena, row};

    if (!execute(db, query, args, &into, err))
        return false;
    if (found)
        *found = into.count > 0;
    else if (into.count == 0)
        return fail(err, ERR_INTERNAL, "the statement %s gave no row", query->name);
    return true;
}

bool db_all_rows(struct db *db, const struct statement *query, const struct db_arg *args,
                 struct arena *arena, void *rows, size_t *count, struct error *err)
{
    struct destination into = {arena};

    if (!execute(db, query, args, &into, err))
        return false;
    memcpy(rows, &into.rows, sizeof(into.rows));
    *count = into.count;
    return true;
}

bool db_script(struct db *db, const char *sql, struct error *err)
{
    if (!db_connect(db, err))
        return false;
    assert(!db_is_pooled(db) || db_is_in_transaction(db));
    return exchange_script(db->connection, sql, err);
}

bool db_prepare_all(struct db *db, size_t *count, struct error *err)
{
    return db_connect(db, err) && prepare_all(db->connection, count, err);
}
