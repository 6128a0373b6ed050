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
    const char *directory, *log, *programs;
    const struct passwd *owner; /* NULL unless we are root */
    int fd;                     /* of the directory */
    pid_t server;
};

static const char *programs_in(struct arena *arena, const char *directory, size_t size)
{
    directory = arena_copy(arena, directory, size);
    return access(arena_printf(arena, "%s/initdb", directory), X_OK) == 0 &&
                   access(arena_printf(arena, "%s/postgres", directory), X_OK) == 0
               ? directory
               : NULL;
}

/* A cluster needs the release that made it; a new one takes the newest. */
static const char *wanted_release(const struct cluster *c)
{
    FILE *file = fopen(arena_printf(c->arena, "%s/PG_VERSION", c->directory), "re");
    char *release = arena_alloc(c->arena, 16);
    bool known = file && fscanf(file, "%15[0-9]", release) == 1;

    if (file)
        fclose(file);
    return known ? release : "*";
}

static bool find_programs(struct cluster *c, struct error *err)
{
    const char *release = wanted_release(c), *path = getenv("PATH");
    glob_t found = {0};

    glob(arena_printf(c->arena, "/usr/lib/postgresql/%s/bin", release), 0, NULL, &found);
    glob(arena_printf(c->arena, "/usr/pgsql-%s/bin", release), GLOB_APPEND, NULL, &found);
    for (size_t i = found.gl_pathc; i > 0 && !c->programs; i--)
        c->programs = programs_in(c->arena, found.gl_pathv[i - 1], strlen(found.gl_pathv[i - 1]));
    globfree(&found);

    while (path && *path && !c->programs) {
        size_t size = strcspn(path, ":");

        c->programs = programs_in(c->arena, path, size);
        path += size + (path[size] == ':');
    }
    return c->programs || fail(err, ERR_INTERNAL,
                               "PostgreSQL's initdb and postgres are not installed; install them, "
                               "or name a database with --database");
}

static _Noreturn void become(const struct cluster *c, int directory, int log, const char *argv[])
{
    const char *const environment[] = {"PATH=/usr/bin:/bin", "LC_ALL=C", "TZ=UTC", NULL};
    sigset_t none;

    sigemptyset(&none);
    /* Its own session, so that Ctrl-C reaches it only through us, once the requests are done. */
    if (setsid() >= 0 && sigprocmask(SIG_SETMASK, &none, NULL) == 0 && dup2(log, 1) >= 0 &&
        dup2(log, 2) >= 0 && dup2(directory, CHILD_FD) >= 0 && fcntl(CHILD_FD, F_SETFD, 0) == 0 &&
        chdir("/") == 0 &&
        (!c->owner || (setgroups(0, NULL) == 0 && setgid(c->owner->pw_gid) == 0 &&
                       setuid(c->owner->pw_uid) == 0)) &&
        prctl(PR_SET_PDEATHSIG, SIGINT) == 0)
        execve(argv[0], (char **)argv, (char **)environment);
    perror(argv[0]);
    _exit(EXIT_FAILURE);
}

static bool spawn(const struct cluster *c, struct arena *arena, int directory, const char *argv[],
                  pid_t *child, struct error *err)
{
    int log = fd_keep(arena, open(c->log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));

    argv[0] = arena_printf(arena, "%s/%s", c->programs, argv[0]);
    if (log < 0 || (*child = fork()) < 0)
        return fail_errno(err, "cannot run %s", argv[0]);
    if (*child == 0)
        become(c, directory, log, argv);
    return true;
}

static int open_directory(const struct cluster *c, const char *path)
{
    return fd_keep(c->arena, open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

/* Built aside and then renamed, so that an interrupted start leaves no half of a cluster. */
static bool initialize(const struct cluster *c, struct error *err)
{
    const char *draft = arena_printf(c->arena, "%s.new", c->directory);
    const char *argv[] = {"initdb",       "--pgdata",        CHILD_DIRECTORY, "--username=tarn",
                          "--auth=trust", "--encoding=UTF8", "--locale=C",    NULL};
    int directory, status;
    pid_t child;

    directory_remove(draft);
    if (mkdir(draft, 0700) != 0 || (directory = open_directory(c, draft)) < 0 ||
        (c->owner && fchown(directory, c->owner->pw_uid, c->owner->pw_gid) != 0))
        return fail_errno(err, "cannot make %s", draft);
    if (!spawn(c, c->arena, directory, argv, &child, err))
        return false;
    if (waitpid(child, &status, 0) < 0 || status != 0)
        return fail(err, ERR_INTERNAL, "initdb failed; see %s", c->log);
    return rename(draft, c->directory) == 0 || fail_errno(err, "cannot make %s", c->directory);
}

static void stop(void *object)
{
    const struct cluster *c = object;

    if (c->server > 0 && kill(c->server, SIGINT) == 0)
        waitpid(c->server, NULL, 0);
}

static bool await_ready(struct cluster *c, const char *uri, struct error *err)
{
    while (PQping(uri) != PQPING_OK) {
        if (waitpid(c->server, NULL, WNOHANG) != 0) {
            c->server = 0;
            return fail(err, ERR_INTERNAL, "PostgreSQL did not start; see %s", c->log);
        }
        usleep(5 * MILLISECOND);
    }
    return true;
}

/*
 * The server inherits the locked descriptor. So after a daemon is killed, the next one waits here
 * until the old server has gone too.
 */
static bool lock_directory(const struct cluster *c, int directory, struct error *err)
{
    int64_t deadline = clock_monotonic() + 5 * SECOND;

    while (flock(directory, LOCK_EX | LOCK_NB) != 0) {
        if (clock_monotonic() > deadline)
            return fail(err, ERR_INTERNAL, "another tarnd is using %s", c->directory);
        usleep(20 * MILLISECOND);
    }
    return true;
}

static bool start_server(struct cluster *c, struct arena *arena, struct error *err)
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

    return spawn(c, arena, c->fd, argv, &c->server, err);
}

static int64_t revive(const struct tick *tick)
{
    struct cluster *c = tick->argument;
    struct error err;

    if (c->server > 0 && waitpid(c->server, NULL, WNOHANG) == 0)
        return SECOND;
    log_event(LOG_ERROR, "database_restarting", log_text("log", c->log));
    c->server = 0;
    if (!start_server(c, tick->scratch, &err))
        log_event(LOG_ERROR, "database_unavailable", log_text("cause", err.detail));
    return SECOND;
}

static const char *uri_of(struct arena *arena, int directory)
{
    return arena_printf(arena,
                        "host=/proc/self/fd/%d port=5432 user=tarn dbname=postgres sslmode=disable",
                        directory);
}

static bool serve(struct cluster *c, const char **uri, struct error *err)
{
    if ((c->fd = open_directory(c, c->directory)) < 0)
        return fail_errno(err, "cannot open %s", c->directory);
    if (!lock_directory(c, c->fd, err) || !start_server(c, c->arena, err))
        return false;
    arena_defer(c->arena, stop, c);
    *uri = uri_of(c->arena, c->fd);
    if (!await_ready(c, *uri, err))
        return false;
    ticker_start(c->arena, "tarn-postgres", revive, c);
    return true;
}

bool cluster_find(struct arena *arena, const char *data_dir, const char **uri)
{
    int directory =
        open_directory(&(struct cluster){arena}, arena_printf(arena, "%s/postgres", data_dir));
    bool is_running = directory >= 0 && PQping(uri_of(arena, directory)) == PQPING_OK;

    if (is_running)
        *uri = uri_of(arena, directory);
    return is_running;
}

bool cluster_start(struct arena *arena, const char *data_dir, const char **uri, struct error *err)
{
    struct cluster *c = ARENA_NEW(arena, struct cluster);

    *c = (struct cluster){arena, arena_printf(arena, "%s/postgres", data_dir),
                          arena_printf(arena, "%s/postgres.log", data_dir)};
    if (geteuid() == 0 && !(c->owner = getpwnam("postgres")) && !(c->owner = getpwnam("nobody")))
        return fail(err, ERR_INTERNAL, "PostgreSQL cannot run as root, and there is no other user");
    if (!find_programs(c, err) || !lock_directory(c, open_directory(c, data_dir), err))
        return false;
    if (access(c->directory, F_OK) != 0 && !initialize(c, err))
        return false;
    return serve(c, uri, err);
}
