/* tarnd: wires the parts together, serves, and takes them apart in the opposite order. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "access/principals.h"
#include "api/pipeline.h"
#include "api/request.h"
#include "base/files.h"
#include "base/log.h"
#include "catalog/reservation.h"
#include "db/cluster.h"
#include "db/shared_reads.h"
#include "db/upgrade.h"
#include "db/upgrade_watch.h"
#include "doctor.h"
#include "http/listener.h"
#include "http/server.h"
#include "keys/indexes.h"
#include "maintain/stores.h"
#include "options.h"
#include "recovery.h"
#include "transaction/leases.h"

#define ENTITLEMENTS_BUDGET (1024 * MIB)
#define SUBQUERY_RESULTS_BUDGET (256 * MIB)
#define FILE_GROUPS_BUDGET (64 * MIB)
#define RECENT_BUDGET (16 * MIB)
/* How soon a daemon notices what another has done. */
#define LEASE_INTERVAL (10 * MILLISECOND)
#define VERSION_INTERVAL (50 * MILLISECOND)

enum { THREADS_PER_SLOT = 8 };
enum { EXIT_USAGE = 2, EXIT_FILES_LOST = 3 };

/* The file may have been there before, with a wider mode. A failure leaves errno set. */
static bool write_private(int fd, const char *text)
{
    if (fchmod(fd, 0600) != 0 || !fd_write_all(fd, bytes_of_text(text)))
        return false;
    return fsync(fd) == 0;
}

static bool save_token(struct arena *arena, const char *path, const char *token, struct error *err)
{
    int fd = fd_keep(arena, open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));

    if (fd < 0 || !write_private(fd, arena_printf(arena, "%s\n", token)))
        return fail_errno(err, "cannot write the admin's token to %s", path);
    log_event(LOG_INFO, "admin_created", log_text("token_file", path));
    return true;
}

/* The token is saved before the commit, so there is never an admin whose token nobody has. */
static bool create_admin(struct db *db, struct arena *scratch, const struct options *options,
                         struct error *err)
{
    const char *token;

    if (!db_begin(db, err))
        return false;
    if (!principals_first_token(db, scratch, options->new_admin_token, &token, err))
        return false;
    if (token && !save_token(scratch, options->admin_token_file, token, err))
        return false;
    return db_commit(db, err);
}

static bool prepare_database(const struct options *options, struct db_pool *pool, struct error *err)
{
    struct db db = {pool};

    if (!db_upgrade_among_daemons(&db, sql_constants, options->upgrade_timeout * SECOND, err))
        return false;

    struct arena *scratch = arena_new();
    bool ok = secrets_create(&db, err) && create_admin(&db, scratch, options, err);
    db_release(&db);
    arena_free(scratch);
    return ok;
}

static bool open_storage(struct arena *arena, const struct options *options,
                         struct services *services, struct error *err)
{
    struct store_choice stores = {.named = options->stores};
    const char *uri = options->database;

    if (!directory_make(options->data_dir, err))
        return false;
    if (!store_open(arena, &options->store, &stores.main, err))
        return false;
    if (!uri && !cluster_start(arena, options->data_dir, &uri, err))
        return false;
    services->database = db_pool_new(arena, uri);
    if (!prepare_database(options, services->database, err))
        return false;
    return reservation_start(arena, services->database, stores.main, err) &&
           stores_start(arena, services->database, stores, options->scheduler.url_ttl,
                        &services->store, err);
}

/* No principal gets the last slot, unless that is all there is. */
static void start_transaction_threads(struct arena *arena, size_t slots, struct services *services)
{
    size_t threads = THREADS_PER_SLOT * slots, share = MAX(slots - 1, 1);

    services->transaction_slots = ARENA_NEW(arena, sem_t);
    sem_init(services->transaction_slots, 0, (unsigned)slots);
    services->transactions = task_pool_new(arena, "tarn-edit", threads, threads - share);
}

static bool start_threads(struct arena *arena, const struct options *options,
                          struct services *services, struct error *err)
{
    struct key_stock *keys = key_stock_new(arena, services->upload_life);
    struct worker_pool *workers;

    shared_reads_start(arena, services->database);
    services->budget = budget_new(arena, (size_t)options->max_buffered * MIB);
    services->registry = registry_new(arena, services->database);
    services->vault = vault_new(arena);
    services->audit = audit_new(arena, services->database, options->audit_days);
    services->catalog = catalog_new(arena);
    services->recent =
        (struct recent_access){cache_new(arena, RECENT_BUDGET), cache_new(arena, RECENT_BUDGET)};
    services->file_groups = cache_new(arena, FILE_GROUPS_BUDGET);
    services->tasks = task_pool_new(arena, "tarn-request", (size_t)options->threads, 1);
    start_transaction_threads(arena, howmany((size_t)options->threads, 2), services);
    services->versions = watcher_new(arena, services->database, VERSION_INTERVAL, history_poll);
    if (!worker_pool_new(arena, arena_printf(arena, "%s/scratch", options->data_dir),
                         (size_t)options->workers,
                         (struct worker_limits){options->worker_memory, options->worker_timeout,
                                                options->worker_quota},
                         &workers, err))
        return false;
    services->scratch = worker_pool_directory(workers);
    services->backend = (struct backend){
        .database = services->database,
        .standbys = standbys_start(arena, services->database, options->standbys),
        .catalog = services->catalog,
        .store = services->store,
        .keys = keys,
        .workers = workers,
        .key_indexes = key_indexes_new(arena, &services->backend, services->scratch),
        .segments = cache_new(arena, (size_t)options->cache_size * MIB),
        .footers = cache_new(arena, (size_t)options->footer_cache_size * MIB),
        .entitlements = cache_new(arena, ENTITLEMENTS_BUDGET),
        .subquery_results = cache_new(arena, SUBQUERY_RESULTS_BUDGET),
        .extract_bytes =
            quota_new(arena, "bytes of extracts", options->extract_quota * (int64_t)MIB),
        .extract_life = options->extract_ttl * SECOND,
        .stores_splices = options->stores_splices};
    services->writer =
        (struct writer){&services->backend, committer_new(arena, &services->backend),
                        watcher_new(arena, services->database, LEASE_INTERVAL, leases_poll)};
    return scheduler_start(arena, &services->backend, options->scheduler, &services->scheduler,
                           err);
}

/* Call it before the threads start, since they inherit the mask of signals. */
static void prepare_process(sigset_t *stop_signals)
{
    struct rlimit files;

    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    signal(SIGPIPE, SIG_IGN);
    sigemptyset(stop_signals);
    sigaddset(stop_signals, SIGINT);
    sigaddset(stop_signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, stop_signals, NULL);
}

static bool open_port(struct arena *arena, const struct options *options, struct http_config *http,
                      struct services *services, struct error *err)
{
    struct listener listener;

    if (!listener_bind(arena, options->listen, &listener, err))
        return false;
    if (options->tls_cert && !tls_new(arena, options->tls_cert, options->tls_key, &http->tls, err))
        return false;
    if (!listener.is_loopback && !http->tls && !options->behind_proxy)
        return fail(
            err, ERR_INVALID_REQUEST,
            "tokens would cross the network as plain text; to listen on %s, pass --tls-cert "
            "and --tls-key, or put a proxy with TLS in front and pass --behind-proxy",
            options->listen);
    http->listener = listener.fd;
    services->scheme = http->tls ? "https" : "http";
    services->listen_address = listener.address;
    return true;
}

/* The event loop takes the signal, and finishes the requests that it has. */
static void stop_for_upgrade(const char *cause)
{
    log_event(LOG_WARNING, "superseded", log_text("cause", cause));
    kill(getpid(), SIGTERM);
}

static bool serve(struct arena *arena, const struct options *options, struct error *err)
{
    struct services *services = ARENA_NEW(arena, struct services);
    struct http_config http = {.limits = {(size_t)options->max_connections,
                                          (size_t)options->max_body * MIB,
                                          options->client_timeout * SECOND},
                               .proxies = options->proxies,
                               .handle = pipeline_accept,
                               .drain = {.delay = options->drain_delay * SECOND,
                                         .timeout = options->drain_timeout * SECOND,
                                         .on_close = pipeline_end_polls,
                                         .on_hurry = pipeline_end_lock_waits},
                               .argument = services};

    *services = (struct services){.public_url = options->public_url,
                                  .files_url = options->files_url,
                                  .roles = options->roles,
                                  .import_rules = options->import_rules,
                                  .url_life = options->scheduler.url_ttl * SECOND,
                                  .upload_life = options->upload_ttl * SECOND,
                                  .idempotency_key_life = options->scheduler.key_ttl * SECOND,
                                  .request_life = options->request_timeout * SECOND};
    if (!open_port(arena, options, &http, services, err))
        return false;
    if (options->oidc.issuer && !oidc_new(arena, &options->oidc, &services->oidc, err))
        return false;
    if (!open_storage(arena, options, services, err))
        return false;
    prepare_process(&http.stop_signals);
    if (!start_threads(arena, options, services, err))
        return false;
    upgrade_watch_start(arena, services->database, stop_for_upgrade);
    http.budget = services->budget;
    http.scratch = worker_pool_directory(services->backend.workers);
    log_event(
        LOG_INFO, "listening",
        log_text("url", arena_printf(arena, "%s://%s", services->scheme, services->listen_address)),
        log_text("version", TARN_VERSION));
    if (http_serve(&http, err))
        return true;
    /* Threads are still at work, so nothing can be freed. Child processes end with this one. */
    log_event(LOG_ERROR, "failed", log_text("cause", err->detail));
    _exit(EXIT_FAILURE);
}

/* Gives the exit status. */
static int run(struct arena *arena, const struct options *options)
{
    bool is_whole = true, ok;
    struct error err;

    if (options->command == COMMAND_DOCTOR)
        return doctor_run(arena, options) ? EXIT_SUCCESS : EXIT_FAILURE;
    if (options->command == COMMAND_SERVE)
        ok = serve(arena, options, &err);
    else
        ok = recovery_run(arena, options, &is_whole, &err);
    if (!ok)
        log_event(LOG_ERROR, "failed", log_text("cause", err.detail));
    if (!is_whole)
        return EXIT_FILES_LOST;
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    struct arena *arena = arena_new();
    int status = EXIT_SUCCESS;
    struct options options;
    struct error err;

    json_limit_trees();
    if (!options_parse(arena, argc, argv, &options, &err)) {
        fprintf(stderr, "tarnd: %s\nTry tarnd --help.\n", err.detail);
        status = EXIT_USAGE;
    } else if (options.help) {
        options_print_help(stdout);
    } else if (options.version) {
        puts("tarnd " TARN_VERSION);
    } else {
        status = run(arena, &options);
    }
    arena_free(arena);
    return status;
}
