#include "db/lookups.h"

#include <assert.h>

#include "db/exchange.h"

bool db_begin_lookups(struct db *db, struct error *err)
{
    assert(db->connection);
    db->is_looking_up = exchange_script(db->connection, "SAVEPOINT lookups", err);
    return db->is_looking_up;
}

void db_end_lookups(struct db *db)
{
    db->is_looking_up = false;
}

bool db_undo_lookup(struct db *db, struct error *err)
{
    return !db->is_looking_up || exchange_script(db->connection, "ROLLBACK TO lookups", err);
}
