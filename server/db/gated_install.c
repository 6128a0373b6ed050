#include "db/gated_install.h"

#include "db/presence.h"
#include "db/query.h"
#include "db/scripts.h"

EMBED_TEXT(hold_off_vacuum, "sql/hold_off_vacuum.sql");

/* Whoever passes the gate holds it for a moment, and waits for nothing meanwhile. */
static const char wait_for_passers[] = "SET LOCAL lock_timeout = '1s'";
/* This is far below deadlock_timeout, so that in a deadlock it is the upgrade that gives way. */
static const char yield_to_requests[] = "SET LOCAL lock_timeout = '100ms'; SAVEPOINT gate_closed";

/* A lock timeout, or a deadlock. */
static bool is_about_locks(const struct error *err)
{
    return err->code == ERR_BUSY || err->code == ERR_STALE;
}

static bool close_gate(struct db *db, struct error *err)
{
    if (!db_script(db, hold_off_vacuum, err) || !db_script(db, wait_for_passers, err))
        return false;
    return presence_close_gate(db->connection, err);
}

/* A try that fails frees its locks, so that the transactions which waited for them can end. */
static bool keep_trying(struct db *db, const struct installation *installation, struct error *err)
{
    int64_t deadline = clock_monotonic() + GATE_TIME;

    if (!db_script(db, yield_to_requests, err))
        return false;
    while (!install_in_place(db, installation, err)) {
        if (!is_about_locks(err) || clock_monotonic() > deadline)
            return false;
        if (!db_script(db, "ROLLBACK TO gate_closed", err))
            return false;
    }
    return true;
}

static bool close_and_install(struct db *db, const struct installation *installation,
                              bool *is_any_too_old, struct error *err)
{
    if (!close_gate(db, err))
        return false;
    /* One may have connected just before the gate closed, and needs it open to finish its work. */
    if (!presence_stop_older(db->connection, installation->build.oldest_beside, is_any_too_old,
                             err))
        return false;
    return *is_any_too_old || keep_trying(db, installation, err);
}

bool install_behind_gate(struct db *db, const struct installation *installation,
                         enum obstacle *obstacle, struct error *err)
{
    bool is_any_too_old;

    if (!db_script(db, "SAVEPOINT gate_open", err))
        return false;
    if (close_and_install(db, installation, &is_any_too_old, err))
        *obstacle = is_any_too_old ? OBSTACLE_OLDER_DAEMONS : OBSTACLE_NONE;
    else if (is_about_locks(err))
        *obstacle = OBSTACLE_LOCKS;
    else
        return fail_within(err, "the upgrade beside running daemons has failed");
    return *obstacle == OBSTACLE_NONE ||
           db_script(db, "ROLLBACK TO gate_open; RELEASE gate_open", err);
}
