#include "doctor.h"

#include <signal.h>
#include <string.h>

#include "db/cluster.h"
#include "doctor/address.h"
#include "doctor/database.h"
#include "doctor/named_stores.h"
#include "doctor/standbys.h"
#include "doctor/store.h"

/* The committer's lanes, maintenance, the watchers and the like. */
enum { BACKGROUND_CONNECTIONS = 14 };

/* Gives its URI, or NULL if it is not up. */
static const char *check_database(struct report *report, const struct options *options)
{
    struct database_needs needs = {options->database, .is_private = !options->database,
                                   .connections = options->threads + howmany(options->threads, 2) +
                                                  options->workers + BACKGROUND_CONNECTIONS};

    report->subject = "database";
    if (needs.uri || cluster_find(report->arena, options->data_dir, &needs.uri))
        return doctor_check_database(report, needs) ? needs.uri : NULL;
    report_ok(report, "the daemon runs its own, which can be checked only while it is up");
    return NULL;
}

/* As a browser gives it: without the path. */
static const char *origin_of(struct arena *arena, const char *url)
{
    if (!url)
        return NULL;
    return arena_copy(arena, url,
                      (size_t)(strchrnul(strstr(url, "://") + strlen("://"), '/') - url));
}

static void check_stores(struct report *report, const struct options *options, const char *database)
{
    const char *origin = origin_of(report->arena, options->public_url);

    report->subject = "store";
    doctor_check_store(report, &options->store, origin);
    doctor_check_named_stores(report, database, options->stores, origin);
}

static void check_address(struct report *report, const struct options *options)
{
    const struct address_settings settings = {.public_url = options->public_url,
                                              .files_url = options->files_url,
                                              .tls_cert = options->tls_cert,
                                              .tls_key = options->tls_key,
                                              .is_behind_proxy = options->behind_proxy,
                                              .has_trusted_proxies =
                                                  options->trusted_proxies != NULL};

    report->subject = "address";
    doctor_check_address(report, &settings);
}

bool doctor_run(struct arena *arena, const struct options *options)
{
    struct report report = {arena, stdout};

    signal(SIGPIPE, SIG_IGN);

    const char *database = check_database(&report, options);
    if (options->standbys)
        doctor_check_standbys(&report, database, options->standbys);
    check_stores(&report, options, database);
    check_address(&report, options);
    report_summary(&report);
    return report.counts[SEVERITY_PROBLEM] == 0;
}
