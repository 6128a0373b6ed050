#include "db/cluster.h"

#include <fcntl.h>
#include <glob.h>
#include <grp.h>
#include <libpq-fe.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/log.h"
#include "base/ticker.h"

/*
 * PostgreSQL will not run as root, and the user that it runs as may have no way into the data
 * directory's parents. So it gets its directory as a descriptor. That keeps the socket's path
 * short too.
 */
#define CHILD_FD 3
#define CHILD_DIRECTORY "/proc/self/fd/3"

struct cluster {
    struct arena *arena;
    const char *directory, *log_path;
    const char *programs;       /* the directory that has initdb and postgres */
    const struct passwd *owner; /* the user that runs them; NULL unless the daemon is root */
    int fd;                     /* of the directory */
    pid_t server;               /* 0 while none is running */
};

/* Gives a copy of the directory's name if PostgreSQL's programs are there, or else NULL. */
static const char *programs_in(struct arena *arena, const char *name, size_t size)
{
    const char *directory = arena_copy(arena, name, size);

    if (access(arena_printf(arena, "%s/initdb", directory), X_OK) != 0 ||
        access(arena_printf(arena, "%s/postgres", directory), X_OK) != 0)
        return NULL;
    return directory;
}

/* A cluster needs the release that made it; a new one takes the newest. */
static const char *wanted_release(const struct cluster *cluster)
{
    FILE *file = fopen(arena_printf(cluster->arena, "%s/PG_VERSION", cluster->directory), "re");
    char *release = arena_alloc(cluster->arena, 16);
    bool known = file && fscanf(file, "%15[0-9]", release) == 1;

    if (file)
        fclose(file);
    return known ? release : "*";
}

static bool find_programs(struct cluster *cluster, struct error *err)
{
    const char *release = wanted_release(cluster), *path = getenv("PATH");
    glob_t found = {0};

    glob(arena_printf(cluster->arena, "/usr/lib/postgresql/%s/bin", release), 0, NULL, &found);
    glob(arena_printf(cluster->arena, "/usr/pgsql-%s/bin", release), GLOB_APPEND, NULL, &found);
    for (size_t i = found.gl_pathc; i > 0 && !cluster->programs; i--)
        cluster->programs =
            programs_in(cluster->arena, found.gl_pathv[i - 1], strlen(found.gl_pathv[i - 1]));
    globfree(&found);

    while (path && *path && !cluster->programs) {
        size_t size = strcspn(path, ":");

        cluster->programs = programs_in(cluster->arena, path, size);
        path += size + (path[size] == ':');
    }
    if (!cluster->programs)
        return fail(err, ERR_INTERNAL,
                    "PostgreSQL's initdb and postgres are not installed; install them, or name a "
                    "database with --database");
    return true;
}

static bool switch_user(const struct passwd *user)
{
    if (setgroups(0, NULL) != 0 || setgid(user->pw_gid) != 0)
        return false;
    return setuid(user->pw_uid) == 0;
}

/* Runs in the child, after the fork. A failure leaves errno set. */
static bool prepare_child(const struct cluster *cluster, int directory, int log)
{
    sigset_t none;

    sigemptyset(&none);
    /* In a session of its own, it gets Ctrl-C only from the daemon, once the requests are done. */
    if (setsid() < 0 || sigprocmask(SIG_SETMASK, &none, NULL) != 0)
        return false;
    if (dup2(log, STDOUT_FILENO) < 0 || dup2(log, STDERR_FILENO) < 0)
        return false;
    if (dup2(directory, CHILD_FD) < 0 || fcntl(CHILD_FD, F_SETFD, 0) != 0)
        return false;
    if (chdir("/") != 0 || (cluster->owner && !switch_user(cluster->owner)))
        return false;
    return prctl(PR_SET_PDEATHSIG, SIGINT) == 0; /* last, since a change of user clears it */
}

static bool spawn(const struct cluster *cluster, struct arena *arena, int directory,
                  const char *argv[], pid_t *child, struct error *err)
{
    const char *const environment[] = {"PATH=/usr/bin:/bin", "LC_ALL=C", "TZ=UTC", NULL};
    int log =
        fd_keep(arena, open(cluster->log_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));

    argv[0] = arena_printf(arena, "%s/%s", cluster->programs, argv[0]);
    *child = log < 0 ? -1 : fork();
    if (*child < 0)
        return fail_errno(err, "cannot run %s", argv[0]);
    if (*child > 0)
        return true;
    if (prepare_child(cluster, directory, log))
        execve(argv[0], (char **)argv, (char **)environment);
    perror(argv[0]);
    _exit(EXIT_FAILURE);
}

static int open_directory(struct arena *arena, const char *path)
{
    return fd_keep(arena, open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

/* Gives the descriptor of a new directory that belongs to the cluster's owner, or -1. */
static int make_directory(const struct cluster *cluster, const char *path)
{
    const struct passwd *owner = cluster->owner;

    if (mkdir(path, 0700) != 0)
        return -1;

    int directory = open_directory(cluster->arena, path);
    if (directory >= 0 && owner && fchown(directory, owner->pw_uid, owner->pw_gid) != 0)
        return -1;
    return directory;
}

/* The cluster is built aside and then renamed, so that an interrupted start leaves no half. */
static bool initialize(const struct cluster *cluster, struct error *err)
{
    const char *draft = arena_printf(cluster->arena, "%s.new", cluster->directory);
    const char *argv[] = {"initdb",       "--pgdata",        CHILD_DIRECTORY, "--username=tarn",
                          "--auth=trust", "--encoding=UTF8", "--locale=C",    NULL};
    int status;
    pid_t child;

    directory_remove(draft);

    int directory = make_directory(cluster, draft);
    if (directory < 0)
        return fail_errno(err, "cannot make %s", draft);
    if (!spawn(cluster, cluster->arena, directory, argv, &child, err))
        return false;
    if (waitpid(child, &status, 0) < 0 || status != 0)
        return fail(err, ERR_INTERNAL, "initdb failed; see %s", cluster->log_path);
    if (rename(draft, cluster->directory) != 0)
        return fail_errno(err, "cannot make %s", cluster->directory);
    return true;
}

static void stop_server(void *object)
{
    const struct cluster *cluster = object;

    if (cluster->server > 0 && kill(cluster->server, SIGINT) == 0)
        waitpid(cluster->server, NULL, 0);
}

static bool await_ready(struct cluster *cluster, const char *uri, struct error *err)
{
    while (PQping(uri) != PQPING_OK) {
        if (waitpid(cluster->server, NULL, WNOHANG) != 0) {
            cluster->server = 0;
            return fail(err, ERR_INTERNAL, "PostgreSQL did not start; see %s", cluster->log_path);
        }
        usleep(5 * MILLISECOND);
    }
    return true;
}

/*
 * The server inherits the locked descriptor. So after a daemon is killed, the next one waits here
 * until the old server has gone too.
 */
static bool lock_directory(const struct cluster *cluster, int directory, struct error *err)
{
    int64_t deadline = clock_monotonic() + 5 * SECOND;

    while (flock(directory, LOCK_EX | LOCK_NB) != 0) {
        if (clock_monotonic() > deadline)
            return fail(err, ERR_INTERNAL, "another tarnd is using %s", cluster->directory);
        usleep(20 * MILLISECOND);
    }
    return true;
}

static bool start_server(struct cluster *cluster, struct arena *arena, struct error *err)
{
    const char *argv[] = {"postgres",
                          "-D",
                          CHILD_DIRECTORY,
                          "-k",
                          CHILD_DIRECTORY,
                          "--listen_addresses=",
                          "--port=5432",
                          "--log_parameter_max_length_on_error=0",
                          NULL};

    return spawn(cluster, arena, cluster->fd, argv, &cluster->server, err);
}

static int64_t restart_if_dead(const struct tick *tick)
{
    struct cluster *cluster = tick->argument;
    struct error err;

    if (cluster->server > 0 && waitpid(cluster->server, NULL, WNOHANG) == 0)
        return SECOND;
    log_event(LOG_ERROR, "database_restarting", log_text("log", cluster->log_path));
    cluster->server = 0;
    if (!start_server(cluster, tick->scratch, &err))
        log_event(LOG_ERROR, "database_unavailable", log_text("cause", err.detail));
    return SECOND;
}

static const char *uri_of(struct arena *arena, int directory)
{
    return arena_printf(arena,
                        "host=/proc/self/fd/%d port=5432 user=tarn dbname=postgres sslmode=disable",
                        directory);
}

static bool run_server(struct cluster *cluster, const char **uri, struct error *err)
{
    cluster->fd = open_directory(cluster->arena, cluster->directory);
    if (cluster->fd < 0)
        return fail_errno(err, "cannot open %s", cluster->directory);
    if (!lock_directory(cluster, cluster->fd, err) || !start_server(cluster, cluster->arena, err))
        return false;
    arena_defer(cluster->arena, stop_server, cluster);
    *uri = uri_of(cluster->arena, cluster->fd);
    if (!await_ready(cluster, *uri, err))
        return false;
    ticker_start(cluster->arena, "tarn-postgres", restart_if_dead, cluster);
    return true;
}

bool cluster_find(struct arena *arena, const char *data_dir, const char **uri)
{
    int directory = open_directory(arena, arena_printf(arena, "%s/postgres", data_dir));
    bool is_running = directory >= 0 && PQping(uri_of(arena, directory)) == PQPING_OK;

    if (is_running)
        *uri = uri_of(arena, directory);
    return is_running;
}

static bool choose_owner(struct cluster *cluster, struct error *err)
{
    if (geteuid() != 0)
        return true;
    cluster->owner = getpwnam("postgres");
    if (!cluster->owner)
        cluster->owner = getpwnam("nobody");
    if (!cluster->owner)
        return fail(err, ERR_INTERNAL, "PostgreSQL cannot run as root, and there is no other user");
    return true;
}

bool cluster_start(struct arena *arena, const char *data_dir, const char **uri, struct error *err)
{
    struct cluster *cluster = ARENA_NEW(arena, struct cluster);

    *cluster = (struct cluster){.arena = arena,
                                .directory = arena_printf(arena, "%s/postgres", data_dir),
                                .log_path = arena_printf(arena, "%s/postgres.log", data_dir)};
    if (!choose_owner(cluster, err) || !find_programs(cluster, err))
        return false;
    if (!lock_directory(cluster, open_directory(arena, data_dir), err))
        return false;
    if (access(cluster->directory, F_OK) != 0 && !initialize(cluster, err))
        return false;
    return run_server(cluster, uri, err);
}
