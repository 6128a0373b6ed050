#include "db/install.h"

#include <assert.h>
#include <string.h>

#include "db/query.h"
#include "db/scripts.h"

EMBED_TEXT(uninstall_functions, "sql/uninstall.sql");
EMBED_TEXT(adopt_staged, "sql/adopt_staged.sql");

static const char create_schema[] =
    "DO $$ BEGIN IF to_regnamespace('tarn') IS NULL THEN CREATE SCHEMA tarn; END IF; END $$;"
    "CREATE TABLE IF NOT EXISTS migrations (number integer PRIMARY KEY, digest bytea NOT NULL)";
/* A function may call one that a later file defines. */
static const char allow_forward_calls[] = "SET LOCAL check_function_bodies = off";

/* How each kind of definition is rewritten for a database that may have it already. */
static const struct replacement {
    const char *opening, *new_opening;
    bool is_staged; /* it is made under another name, for sql/adopt_staged.sql to compare */
} replacements[] = {
    {"CREATE FUNCTION ", "CREATE OR REPLACE FUNCTION ", false},
    {"CREATE TRIGGER ", "CREATE OR REPLACE TRIGGER ", false},
    {"CREATE TYPE ", "CREATE TYPE staged_", true},
    {"CREATE VIEW ", "CREATE VIEW staged_", true},
};

VALUE_QUERY(list_migrations, BYTES, "SELECT digest FROM migrations ORDER BY number");
STATEMENT(record_migration, "INSERT INTO migrations (number, digest) VALUES ($number, $digest)");
STATEMENT(record_build, "WITH old AS (DELETE FROM installed_build)"
                        " INSERT INTO installed_build (version, oldest_beside, digest)"
                        " VALUES ($version, $oldest_beside, $digest)");
/*
 * A function that this installation has left alone, though it has written one of the same name. Its
 * rows have the id of a subtransaction, which only they can tell.
 */
VALUE_QUERY(find_changed_signature, TEXT,
            "SELECT old.oid::regprocedure::text"
            " FROM pg_proc old JOIN pg_proc new USING (proname, pronamespace)"
            " WHERE pronamespace = 'tarn'::regnamespace"
            " AND new.xmin = (SELECT xmin FROM installed_build) AND old.xmin <> new.xmin");

typedef bool script_runner(struct db *db, const char *sql, struct error *err);

static struct digest migration_digest(size_t index)
{
    return digest_of(bytes_of_text(migration_scripts.items[index].sql));
}

bool install_count_applied(struct db *db, size_t *applied, struct error *err)
{
    struct arena *arena = arena_new();
    struct bytes *digests;

    bool ok = DB_ALL(db, list_migrations, NO_ARGS, arena, &digests, applied, err);
    for (size_t i = 0; ok && i < MIN(*applied, migration_scripts.count); i++) {
        struct digest expected = migration_digest(i);

        if (!bytes_equal(digests[i], BYTES_OF(expected)))
            ok = fail(err, ERR_INTERNAL, "the database's migration %zu is not this build's", i + 1);
    }
    arena_free(arena);
    return ok;
}

static bool apply_migration(struct db *db, size_t index, struct error *err)
{
    struct digest digest = migration_digest(index);

    if (!db_script(db, migration_scripts.items[index].sql, err))
        return false;
    return db_run(
        db, &record_migration,
        ARGS(arg_integer("number", (int64_t)index + 1), arg_bytes("digest", BYTES_OF(digest))),
        err);
}

static bool migrate(struct db *db, size_t first, size_t end, struct error *err)
{
    for (size_t i = first; i < end; i++)
        if (!apply_migration(db, i, err))
            return fail_within(err, "migration %zu", i + 1);
    return true;
}

static bool define_functions(struct db *db, const struct installation *installation,
                             script_runner *run, struct error *err)
{
    if (!db_script(db, allow_forward_calls, err) || !run(db, installation->constants, err))
        return false;
    for (size_t i = 0; i < function_scripts.count; i++)
        if (!run(db, function_scripts.items[i].sql, err))
            return fail_within(err, "%s", function_scripts.items[i].path);
    return db_run(db, &record_build, ARGS(ARG_FIELDS(build_columns, &installation->build)), err);
}

bool install_afresh(struct db *db, const struct installation *installation, struct error *err)
{
    size_t applied = installation->applied;

    assert(db_is_in_transaction(db));
    if (!db_script(db, create_schema, err))
        return false;
    if (!migrate(db, applied, LAST_MIGRATION_WITH_FUNCTIONS, err))
        return false;
    if (!db_script(db, uninstall_functions, err))
        return false;
    if (!migrate(db, MAX(applied, LAST_MIGRATION_WITH_FUNCTIONS), migration_scripts.count, err))
        return false;
    return define_functions(db, installation, db_script, err);
}

static void add_replacement(struct buf *script, struct bytes definition)
{
    for (size_t i = 0; i < COUNT_OF(replacements); i++) {
        const struct replacement *kind = &replacements[i];

        if (bytes_start_with(definition, kind->opening)) {
            buf_text(script, kind->new_opening);
            buf_add(script, bytes_skip(definition, strlen(kind->opening)));
            buf_text(script, kind->is_staged ? adopt_staged : "");
            return;
        }
    }
    buf_add(script, definition);
}

/* A definition starts with CREATE in the first column, and runs up to the next one. */
static bool replace_definitions(struct db *db, const char *sql, struct error *err)
{
    struct buf script = {.arena = arena_new()};

    while (*sql) {
        const char *next = strstr(sql, "\nCREATE ");
        size_t size = next ? (size_t)(next + 1 - sql) : strlen(sql);

        add_replacement(&script, (struct bytes){(const uint8_t *)sql, size});
        sql += size;
    }

    bool ok = db_script(db, buf_string(&script), err);
    arena_free(script.arena);
    return ok;
}

/* The old function would stay beside the new one, with its old body, or make calls ambiguous. */
static bool check_signatures(struct db *db, struct error *err)
{
    struct arena *arena = arena_new();
    const char *function;
    bool is_changed;

    bool ok = DB_FIND(db, find_changed_signature, NO_ARGS, arena, &function, &is_changed, err);
    if (ok && is_changed)
        ok = fail(err, ERR_INTERNAL, "the parameters of %s have changed", function);
    arena_free(arena);
    return ok;
}

bool install_in_place(struct db *db, const struct installation *installation, struct error *err)
{
    assert(db_is_in_transaction(db));
    assert(installation->applied > LAST_MIGRATION_WITH_FUNCTIONS);
    if (!migrate(db, installation->applied, migration_scripts.count, err))
        return false;
    if (!define_functions(db, installation, replace_definitions, err))
        return false;
    return check_signatures(db, err);
}
