#include "doctor/database.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "db/connection.h"
#include "metadata/server_facts.h"

enum { OLDEST_VERSION = 14, NEWEST_TESTED_VERSION = 18 };
/* What PostgreSQL's defaults give, and the committer's batches are sized for. */
enum { LOCKS_NEEDED = 6400 };

static void check_version(struct report *report, const struct server_facts *facts)
{
    if (facts->major_version <= NEWEST_TESTED_VERSION) {
        report_ok(report, "PostgreSQL %d answers", facts->major_version);
        return;
    }
    report_warning(report, "PostgreSQL %d is newer than any that Tarn was tested with",
                   facts->major_version);
    report_cure(report, "use a version from %d to %d, or a newer tarnd", OLDEST_VERSION,
                NEWEST_TESTED_VERSION);
}

static void check_encoding(struct report *report, const struct server_facts *facts)
{
    if (strcmp(facts->encoding, "UTF8") == 0)
        return;

    bool is_accepted = facts->has_schema && strcmp(facts->encoding, "SQL_ASCII") == 0;
    (is_accepted ? report_warning : report_problem)(report, "its encoding is %s", facts->encoding);
    report_cure(report, "make a database with createdb --encoding=UTF8 --locale=C "
                        "--template=template0; docs/backups.md says how to move a catalog there");
}

static void check_role(struct report *report, const struct server_facts *facts, bool is_private)
{
    if (facts->has_schema && !facts->owns_schema) {
        report_problem(report, "the role %s does not own the schema tarn", facts->role);
        report_cure(report, "connect as its owner, or grant that role to %s", facts->role);
    } else if (!facts->has_schema && !facts->can_create_schema) {
        report_problem(report, "the role %s cannot create the schema tarn", facts->role);
        report_cure(report, "GRANT CREATE ON DATABASE %s TO %s", facts->database, facts->role);
    } else if (facts->is_superuser && !is_private) {
        report_warning(report, "the role %s is a superuser, which Tarn does not need", facts->role);
        report_cure(report, "connect as an ordinary role that owns the schema tarn");
    } else {
        report_ok(report, "the role %s has the privileges that it needs", facts->role);
    }
    if (facts->is_exposed) {
        report_warning(report, "the connection crosses the network without TLS");
        report_cure(report, "turn ssl on in PostgreSQL, and add sslmode=verify-full to --database");
    }
}

static void check_durability(struct report *report, const struct server_facts *facts)
{
    int faults = report_fault_count(report);

    if (!facts->has_fsync) {
        report_problem(report, "fsync is off, so a power cut can lose acknowledged commits");
        report_cure(report, "set fsync = on");
    }
    if (!facts->has_full_page_writes) {
        report_warning(report, "full_page_writes is off, so a power cut can damage the catalog");
        report_cure(report, "set full_page_writes = on, unless the disk never tears a page");
    }
    if (facts->replicas > 0 && !facts->waits_for_standby) {
        report_warning(report, "no replica is synchronous, so a failover can lose commits");
        report_cure(report, "name a standby in synchronous_standby_names");
    }
    if (facts->waits_for_standby && facts->replicas == 0) {
        report_problem(report, "commits wait for a synchronous standby, and none is connected");
        report_cure(report, "start the standby, or empty synchronous_standby_names");
    }
    if (facts->waits_for_standby && strcmp(facts->synchronous_commit, "local") == 0) {
        report_warning(report, "synchronous_commit is local, so a failover can lose commits");
        report_cure(report, "ALTER ROLE %s SET synchronous_commit = on", facts->role);
    }
    if (report_fault_count(report) == faults)
        report_ok(report, "its settings make commits durable");
}

static void check_connections(struct report *report, const struct server_facts *facts,
                              int64_t connections)
{
    if (facts->connections < connections) {
        report_warning(report, "the role may open %d connections, and one daemon can need %" PRId64,
                       facts->connections, connections);
        report_cure(report, "raise max_connections or the role's CONNECTION LIMIT, lower "
                            "--threads, or use a pooler");
    } else {
        report_ok(report, "the role may open %d connections, and each daemon needs up to %" PRId64,
                  facts->connections, connections);
    }
}

/* Maintenance keeps one transaction open for its claim, while it works in another. */
static void check_pooler(struct report *report, struct db_pool *pool)
{
    struct db first = {pool}, second = {pool};
    struct error err;

    if (db_begin(&first, &err) && db_begin(&second, &err)) {
        report_ok(report, "a pooler is in between, and it carries transactions side by side");
    } else {
        report_problem(report, "its pooler does not carry two transactions at once: %s",
                       err.detail);
        report_cure(report,
                    "set pool_mode = transaction, and size the pool as docs/postgres.md says");
    }
    db_disconnect(&first);
    db_disconnect(&second);
}

static void check_upkeep(struct report *report, const struct server_facts *facts)
{
    if (facts->locks < LOCKS_NEEDED) {
        report_warning(report, "it has room for %d locks, so a commit to many tables can fail",
                       facts->locks);
        report_cure(report,
                    "raise max_locks_per_transaction until, times max_connections, it is %d",
                    LOCKS_NEEDED);
    }
    if (!facts->has_autovacuum) {
        report_problem(report, "autovacuum is off, so commits will slow down as dead rows gather");
        report_cure(report, "set autovacuum = on and track_counts = on");
    }
}

/* The daemon's own error keeps libpq's words from clients, but here they are what matters. */
static void report_unreachable(struct report *report, const char *uri, const struct error *err)
{
    const char *refusal = db_connection_refusal(report->arena, uri);
    const char *cause = refusal ? refusal : err->detail;

    report_problem(report, "%.*s", (int)strcspn(cause, "\n"), cause);
    report_cure(
        report,
        "see that --database names the primary of PostgreSQL %d or later, that its "
        "pg_hba.conf and password admit this machine, and that no pooler is in statement mode",
        OLDEST_VERSION);
}

bool doctor_check_database(struct report *report, struct database_needs needs)
{
    struct db db = {db_pool_new(report->arena, needs.uri)};
    int64_t asked_at = clock_now();
    struct server_facts facts;
    struct error err;

    bool is_read = meta_read_server_facts(&db, report->arena, &facts, &err);
    bool is_pooled = is_read && db_is_pooled(&db);
    db_disconnect(&db);
    if (!is_read) {
        report_unreachable(report, needs.uri, &err);
        return false;
    }
    if (facts.is_read_only) {
        report_problem(report, "it is a standby, or read-only");
        report_cure(report, "have --database, or its pooler, lead to the primary");
    }
    check_version(report, &facts);
    report_clock(report, asked_at, facts.time);
    check_encoding(report, &facts);
    check_role(report, &facts, needs.is_private);
    check_durability(report, &facts);
    check_upkeep(report, &facts);
    if (is_pooled)
        check_pooler(report, db.pool);
    else
        check_connections(report, &facts, needs.connections);
    return true;
}
