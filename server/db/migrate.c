#include "db/migrate.h"

#include <string.h>

#include "base/crypto.h"
#include "base/log.h"

EMBED_TEXT(sql_catalog, "sql/001_catalog.sql");
EMBED_TEXT(sql_access, "sql/002_access.sql");
EMBED_TEXT(sql_files, "sql/003_files.sql");
EMBED_TEXT(sql_commit, "sql/004_commit.sql");
EMBED_TEXT(sql_leases, "sql/005_leases.sql");
EMBED_TEXT(sql_edits, "sql/006_edits.sql");
EMBED_TEXT(sql_audit, "sql/007_audit.sql");
EMBED_TEXT(sql_upkeep, "sql/008_upkeep.sql");
EMBED_TEXT(sql_erasure, "sql/009_erasure.sql");
EMBED_TEXT(sql_recovery, "sql/010_recovery.sql");
EMBED_TEXT(sql_spans, "sql/011_spans.sql");
EMBED_TEXT(sql_requests, "sql/012_requests.sql");
EMBED_TEXT(sql_identity, "sql/013_identity.sql");
EMBED_TEXT(sql_measuring, "sql/014_measuring.sql");
EMBED_TEXT(sql_purge, "sql/015_purge.sql");
EMBED_TEXT(sql_postgres, "sql/016_postgres.sql");
EMBED_TEXT(sql_sharing, "sql/017_sharing.sql");
EMBED_TEXT(sql_mappings, "sql/018_mappings.sql");

static const char *const migrations[] = {
    sql_catalog,  sql_access,    sql_files,   sql_commit,   sql_leases,  sql_edits,
    sql_audit,    sql_upkeep,    sql_erasure, sql_recovery, sql_spans,   sql_requests,
    sql_identity, sql_measuring, sql_purge,   sql_postgres, sql_sharing, sql_mappings};

/* The lock is "tarn" in ASCII. Whoever loses the race for it finds the work done. */
static const char begin_migrating[] =
    "BEGIN; SET LOCAL lock_timeout = 0; SELECT pg_advisory_xact_lock(x'7461726e'::bigint);"
    "DO $$ BEGIN IF to_regnamespace('tarn') IS NULL THEN CREATE SCHEMA tarn; END IF; END $$;"
    "CREATE TABLE IF NOT EXISTS migrations (number integer PRIMARY KEY, digest bytea NOT NULL)";

/*
 * Any other cannot hold every name and message, or does not know them for text. SQL_ASCII passes
 * bytes through, so a catalog that has been made in it goes on working.
 */
static bool check_encoding(struct db *db, struct error *err)
{
    struct row row;

    if (!db_query_row(
            db,
            "SELECT current_setting('server_encoding'), to_regclass('tarn.migrations') IS NOT NULL",
            NO_PARAMS, &row, err))
        return false;

    const char *encoding = row_text(&row);
    bool has_catalog = row_boolean(&row);
    if (strcmp(encoding, "UTF8") == 0 || (has_catalog && strcmp(encoding, "SQL_ASCII") == 0))
        return true;
    return fail(err, ERR_INVALID_REQUEST,
                "the database's encoding is %s, and must be UTF8; make one with \"createdb "
                "--encoding=UTF8 --locale=C --template=template0\", and if this one holds a "
                "catalog, move it there with pg_dump, pg_restore and tarnd new-epoch",
                encoding);
}

static bool check_applied(struct db *db, size_t *applied, struct error *err)
{
    struct row rows;

    if (!db_query(db, "SELECT digest FROM migrations ORDER BY number", NO_PARAMS, &rows, err))
        return false;
    if (row_count(&rows) > COUNT_OF(migrations))
        return fail(err, ERR_INTERNAL,
                    "a newer tarnd has migrated this database; upgrade this one");
    for (*applied = 0; *applied < COUNT_OF(migrations) && row_next(&rows); ++*applied) {
        struct digest expected = digest_of(bytes_of_text(migrations[*applied]));

        if (!bytes_equal(row_bytea(&rows), BYTES_OF(expected)))
            return fail(err, ERR_INTERNAL, "the database's migration %zu is not this build's",
                        *applied + 1);
    }
    return true;
}

bool db_migrate(struct db *db, struct error *err)
{
    size_t applied;

    if (!check_encoding(db, err) || !db_script(db, begin_migrating, err) ||
        !check_applied(db, &applied, err))
        return false;
    for (size_t i = applied; i < COUNT_OF(migrations); i++) {
        struct digest digest = digest_of(bytes_of_text(migrations[i]));

        if (!db_script(db, migrations[i], err) ||
            !db_query(db, "INSERT INTO migrations VALUES ($1, $2)",
                      PARAMS(param_integer((int32_t)i + 1), param_bytea(BYTES_OF(digest))), NULL,
                      err))
            return fail_within(err, "migration %zu", i + 1);
    }
    if (!db_commit(db, err))
        return false;
    if (applied < COUNT_OF(migrations))
        log_event(LOG_INFO, "migrated", log_number("from", (int64_t)applied),
                  log_number("to", COUNT_OF(migrations)));
    return true;
}
