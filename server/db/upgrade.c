#include "db/upgrade.h"

#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "db/gated_install.h"
#include "db/presence.h"
#include "db/query.h"
#include "db/scripts.h"

#define RETRY_PAUSE (200 * MILLISECOND)
/* How long the sessions of a daemon that has just exited may take to end. */
#define LINGER_TIME (2 * SECOND)

/*
 * If the daemon dies in a long statement, the server should notice, and free the locks. Some
 * systems cannot. Whoever has to wait for the turn finds the work done.
 */
static const char prepare_to_wait[] =
    "DO $$ BEGIN SET LOCAL client_connection_check_interval = '1s';"
    " EXCEPTION WHEN invalid_parameter_value THEN NULL; END $$;"
    "SET LOCAL lock_timeout = 0";

VALUE_QUERY(find_catalog, BOOLEAN, "SELECT to_regclass('tarn.migrations') IS NOT NULL");
VALUE_QUERY(read_encoding, TEXT, "SELECT current_setting('server_encoding')");

static const struct {
    const char *cause, *cure;
} obstacles[] = {
    [OBSTACLE_OLDER_DAEMONS] = {"older daemons have been asked to stop, and are still connected",
                                "stop them, and try again"},
    [OBSTACLE_OTHER_DAEMONS] =
        {"a daemon of another build is using the database, and cannot be "
         "asked to stop",
         "stop all daemons first (those of the first release always need it)"},
    [OBSTACLE_LOCKS] = {"other transactions hold locks that the upgrade needs",
                        "try again once they have ended, or stop all daemons first"},
};

struct upgrade {
    struct db *db;
    struct arena *arena;
    bool may_disturb; /* it may stop daemons, or run beside them */
    int64_t deadline; /* monotonic */
    struct installation own;
    struct build installed; /* its version is NULL if the database records none */
    enum obstacle logged;
};

bool db_has_catalog(struct db *db, bool *has_catalog, struct error *err)
{
    return DB_ONE(db, find_catalog, NO_ARGS, NULL, has_catalog, err);
}

/*
 * Only UTF8 holds every name and message, and knows them for text. SQL_ASCII passes bytes through,
 * so a catalog that has been made in it goes on working.
 */
static bool check_encoding(const struct upgrade *upgrade, bool has_catalog, struct error *err)
{
    const char *encoding;

    if (!DB_ONE(upgrade->db, read_encoding, NO_ARGS, upgrade->arena, &encoding, err))
        return false;
    if (strcmp(encoding, "UTF8") == 0 || (has_catalog && strcmp(encoding, "SQL_ASCII") == 0))
        return true;
    return fail(err, ERR_INVALID_REQUEST,
                "the database's encoding is %s, and must be UTF8; make one with \"createdb "
                "--encoding=UTF8 --locale=C --template=template0\", and if this one holds a "
                "catalog, move it there with pg_dump, pg_restore and tarnd new-epoch",
                encoding);
}

static bool inspect_database(struct upgrade *upgrade, struct error *err)
{
    struct db *db = upgrade->db;
    bool has_catalog;

    if (!db_has_catalog(db, &has_catalog, err) || !check_encoding(upgrade, has_catalog, err))
        return false;
    if (has_catalog && !install_count_applied(db, &upgrade->own.applied, err))
        return false;
    if (upgrade->own.applied <= LAST_MIGRATION_WITH_FUNCTIONS)
        return true;
    return presence_read_installed(db->connection, upgrade->arena, &upgrade->installed, err);
}

static bool stop_older_daemons(const struct upgrade *upgrade, enum obstacle *obstacle,
                               struct error *err)
{
    const char *oldest = upgrade->own.build.oldest_beside;
    bool is_any_running;

    if (!presence_stop_older(upgrade->db->connection, oldest, &is_any_running, err))
        return false;
    if (is_any_running)
        *obstacle = OBSTACLE_OLDER_DAEMONS;
    return true;
}

static bool attempt(const struct upgrade *upgrade, enum obstacle *obstacle, struct error *err)
{
    const struct build *own = &upgrade->own.build, *installed = &upgrade->installed;
    /* Two builds of one version never stop each other, or their supervisors would take turns. */
    bool supersedes = upgrade->may_disturb && installed->version && build_is_newer(own, installed);
    bool is_alone;

    if (supersedes && !stop_older_daemons(upgrade, obstacle, err))
        return false;
    if (*obstacle != OBSTACLE_NONE)
        return true;
    if (!presence_try_exclude(upgrade->db->connection, 0, &is_alone, err))
        return false;
    if (is_alone)
        return install_afresh(upgrade->db, &upgrade->own, err);
    if (supersedes && build_admits(own, installed))
        return install_behind_gate(upgrade->db, &upgrade->own, obstacle, err);
    *obstacle = OBSTACLE_OTHER_DAEMONS;
    return true;
}

static bool fail_at_obstacle(const struct upgrade *upgrade, enum obstacle obstacle,
                             struct error *err)
{
    if (!upgrade->may_disturb)
        return fail(err, ERR_BUSY,
                    "this tarnd would have to upgrade the database, which a daemon is using; run "
                    "the command with that daemon's tarnd, or upgrade the daemons first");
    return fail(err, ERR_BUSY, "the database has not been upgraded: %s; %s",
                obstacles[obstacle].cause, obstacles[obstacle].cure);
}

static bool pause_at_obstacle(struct upgrade *upgrade, enum obstacle obstacle, struct error *err)
{
    if (clock_monotonic() > upgrade->deadline)
        return fail_at_obstacle(upgrade, obstacle, err);
    if (upgrade->may_disturb && obstacle != upgrade->logged)
        log_event(LOG_WARNING, "upgrade_waiting", log_text("cause", obstacles[obstacle].cause));
    upgrade->logged = obstacle;
    /* The requests that the gate has held back get as long to catch up. */
    usleep(obstacle == OBSTACLE_LOCKS ? GATE_TIME : RETRY_PAUSE);
    return true;
}

/* It waits within its transaction, which keeps its turn and its stop locks. */
static bool install_when_possible(struct upgrade *upgrade, struct error *err)
{
    for (;;) {
        enum obstacle obstacle = OBSTACLE_NONE;

        if (!attempt(upgrade, &obstacle, err))
            return false;
        if (obstacle == OBSTACLE_NONE)
            return db_commit_repeatable(upgrade->db, err);
        if (!pause_at_obstacle(upgrade, obstacle, err))
            return false;
    }
}

/* The newer build's word is not enough: each of this one's statements must fit what is there. */
static bool check_fits_newer(const struct upgrade *upgrade, struct error *err)
{
    const struct build *installed = &upgrade->installed;
    size_t count;

    if (!build_admits(installed, &upgrade->own.build))
        return fail(err, ERR_INTERNAL,
                    "a newer tarnd, %s, has upgraded this database, which needs %s or later; "
                    "upgrade this one, which is %s",
                    installed->version, installed->oldest_beside, upgrade->own.build.version);
    if (!db_prepare_all(upgrade->db, &count, err))
        return fail_within(err, "a newer tarnd, %s, has upgraded this database; upgrade this one",
                           installed->version);
    return true;
}

static bool use_turn(struct upgrade *upgrade, struct error *err)
{
    const struct build *own = &upgrade->own.build, *installed = &upgrade->installed;

    if (!inspect_database(upgrade, err))
        return false;
    if (installed->version && build_is_newer(installed, own))
        return check_fits_newer(upgrade, err);
    if (upgrade->own.applied > migration_scripts.count)
        return fail(err, ERR_INTERNAL,
                    "a newer tarnd has migrated this database; upgrade this one");
    if (installed->version && build_admits(installed, own))
        return true;
    if (!install_when_possible(upgrade, err))
        return false;
    log_event(LOG_INFO, "migrated", log_number("from", (int64_t)upgrade->own.applied),
              log_number("to", (int64_t)migration_scripts.count),
              log_text("version", own->version));
    return true;
}

static bool bring_up_to_date(struct upgrade *upgrade, struct error *err)
{
    struct db *db = upgrade->db;

    if (!db_begin(db, err) || !presence_require_primary(db->connection, err))
        return false;
    if (!db_script(db, prepare_to_wait, err) || !presence_take_turn(db->connection, err))
        return false;
    return use_turn(upgrade, err);
}

static const char *define_constants(struct arena *arena, const struct sql_constant *constants)
{
    struct buf sql = {.arena = arena};

    for (const struct sql_constant *constant = constants; constant->name; constant++)
        buf_printf(&sql, "CREATE FUNCTION %s() RETURNS integer IMMUTABLE RETURN %d;\n",
                   constant->name, constant->value);
    return buf_string(&sql);
}

static bool run_upgrade(struct db *db, const struct sql_constant *constants, bool may_disturb,
                        int64_t timeout, struct error *err)
{
    struct upgrade upgrade = {.db = db,
                              .arena = arena_new(),
                              .may_disturb = may_disturb,
                              .deadline = clock_monotonic() + timeout};

    upgrade.own.constants = define_constants(upgrade.arena, constants);
    upgrade.own.build = build_of_this_program(upgrade.own.constants);

    bool ok = bring_up_to_date(&upgrade, err);
    db_release(db); /* which gives up the turn, and any stop locks */
    if (ok)
        db_pool_set_build(db->pool, &upgrade.own.build);
    arena_free(upgrade.arena);
    return ok;
}

bool db_upgrade(struct db *db, const struct sql_constant *constants, struct error *err)
{
    return run_upgrade(db, constants, false, LINGER_TIME, err);
}

bool db_upgrade_among_daemons(struct db *db, const struct sql_constant *constants, int64_t timeout,
                              struct error *err)
{
    return run_upgrade(db, constants, true, timeout, err);
}
