#include "db/upgrade.h"

#include <string.h>

#include "base/crypto.h"
#include "base/log.h"
#include "db/query.h"
#include "db/scripts.h"

/* The migrations up to this one define functions of their own, and call them. */
enum { LAST_MIGRATION_WITH_FUNCTIONS = 18 };

/* The lock is "tarn" in ASCII. Whoever loses the race for it finds the work done. */
static const char begin_upgrade[] =
    "BEGIN; SET LOCAL lock_timeout = 0; SELECT pg_advisory_xact_lock(x'7461726e'::bigint);"
    "DO $$ BEGIN IF to_regnamespace('tarn') IS NULL THEN CREATE SCHEMA tarn; END IF; END $$;"
    "CREATE TABLE IF NOT EXISTS migrations (number integer PRIMARY KEY, digest bytea NOT NULL)";

EMBED_TEXT(uninstall_functions, "sql/uninstall.sql");

VALUE_QUERY(find_catalog, BOOLEAN, "SELECT to_regclass('tarn.migrations') IS NOT NULL");
VALUE_QUERY(read_encoding, TEXT, "SELECT current_setting('server_encoding')");
VALUE_QUERY(list_migrations, BYTES, "SELECT digest FROM migrations ORDER BY number");
STATEMENT(record_migration, "INSERT INTO migrations (number, digest) VALUES ($number, $digest)");
VALUE_QUERY(has_functions, BOOLEAN,
            "SELECT EXISTS (SELECT FROM installed_functions WHERE digest = $digest)");
STATEMENT(record_functions,
          "WITH old AS (DELETE FROM installed_functions WHERE digest <> $digest)"
          " INSERT INTO installed_functions (digest) VALUES ($digest) ON CONFLICT DO NOTHING");

bool db_has_catalog(struct db *db, bool *has_catalog, struct error *err)
{
    return DB_ONE(db, find_catalog, NO_ARGS, NULL, has_catalog, err);
}

/*
 * Any other cannot hold every name and message, or does not know them for text. SQL_ASCII passes
 * bytes through, so a catalog that has been made in it goes on working.
 */
static bool check_encoding(struct db *db, struct arena *arena, struct error *err)
{
    const char *encoding;
    bool has_catalog;

    if (!DB_ONE(db, read_encoding, NO_ARGS, arena, &encoding, err) ||
        !db_has_catalog(db, &has_catalog, err))
        return false;
    if (strcmp(encoding, "UTF8") == 0 || (has_catalog && strcmp(encoding, "SQL_ASCII") == 0))
        return true;
    return fail(err, ERR_INVALID_REQUEST,
                "the database's encoding is %s, and must be UTF8; make one with \"createdb "
                "--encoding=UTF8 --locale=C --template=template0\", and if this one holds a "
                "catalog, move it there with pg_dump, pg_restore and tarnd new-epoch",
                encoding);
}

static struct digest migration_digest(size_t index)
{
    return digest_of(bytes_of_text(migration_scripts.items[index].sql));
}

static bool check_applied(struct db *db, struct arena *arena, size_t *applied, struct error *err)
{
    struct bytes *digests;

    if (!DB_ALL(db, list_migrations, NO_ARGS, arena, &digests, applied, err))
        return false;
    if (*applied > migration_scripts.count)
        return fail(err, ERR_INTERNAL,
                    "a newer tarnd has migrated this database; upgrade this one");
    for (size_t i = 0; i < *applied; i++) {
        struct digest expected = migration_digest(i);

        if (!bytes_equal(digests[i], BYTES_OF(expected)))
            return fail(err, ERR_INTERNAL, "the database's migration %zu is not this build's",
                        i + 1);
    }
    return true;
}

static bool migrate(struct db *db, size_t first, size_t end, struct error *err)
{
    for (size_t i = first; i < end; i++) {
        struct digest digest = migration_digest(i);

        if (!db_script(db, migration_scripts.items[i].sql, err) ||
            !db_run(
                db, &record_migration,
                ARGS(arg_integer("number", (int64_t)i + 1), arg_bytes("digest", BYTES_OF(digest))),
                err))
            return fail_within(err, "migration %zu", i + 1);
    }
    return true;
}

static const char *define_constants(struct arena *arena, const struct sql_constant *constants)
{
    struct buf sql = {.arena = arena};

    /* A function may call one that a later file defines. */
    buf_text(&sql, "SET LOCAL check_function_bodies = off;");
    for (const struct sql_constant *constant = constants; constant->name; constant++)
        buf_printf(&sql, "CREATE FUNCTION %s() RETURNS integer IMMUTABLE RETURN %d;",
                   constant->name, constant->value);
    return buf_string(&sql);
}

static struct digest functions_digest(struct arena *arena, const char *constants)
{
    struct buf all = {.arena = arena};

    buf_text(&all, constants);
    for (size_t i = 0; i < function_scripts.count; i++)
        buf_text(&all, function_scripts.items[i].sql);
    return digest_of(buf_bytes(&all));
}

static bool install(struct db *db, const char *constants, struct digest digest, struct error *err)
{
    if (!db_script(db, constants, err))
        return false;
    for (size_t i = 0; i < function_scripts.count; i++)
        if (!db_script(db, function_scripts.items[i].sql, err))
            return fail_within(err, "%s", function_scripts.items[i].path);
    return db_run(db, &record_functions, ARGS(arg_bytes("digest", BYTES_OF(digest))), err);
}

static bool upgrade(struct db *db, struct arena *arena, const struct sql_constant *constants,
                    struct error *err)
{
    const char *definitions = define_constants(arena, constants);
    struct digest digest = functions_digest(arena, definitions);
    bool is_current = false;
    size_t applied;

    if (!check_encoding(db, arena, err) || !db_script(db, begin_upgrade, err))
        return false;
    if (!check_applied(db, arena, &applied, err))
        return false;
    if (applied == migration_scripts.count &&
        !DB_ONE(db, has_functions, ARGS(arg_bytes("digest", BYTES_OF(digest))), NULL, &is_current,
                err))
        return false;
    if (is_current)
        return db_commit(db, err);
    if (!migrate(db, applied, LAST_MIGRATION_WITH_FUNCTIONS, err) ||
        !db_script(db, uninstall_functions, err))
        return false;
    if (!migrate(db, MAX(applied, LAST_MIGRATION_WITH_FUNCTIONS), migration_scripts.count, err))
        return false;
    if (!install(db, definitions, digest, err) || !db_commit(db, err))
        return false;
    if (applied < migration_scripts.count)
        log_event(LOG_INFO, "migrated", log_number("from", (int64_t)applied),
                  log_number("to", (int64_t)migration_scripts.count));
    return true;
}

bool db_upgrade(struct db *db, const struct sql_constant *constants, struct error *err)
{
    struct arena *arena = arena_new();
    bool ok = upgrade(db, arena, constants, err);

    arena_free(arena);
    return ok;
}
