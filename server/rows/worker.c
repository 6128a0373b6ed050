#include "rows/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/activity.h"
#include "base/clock.h"
#include "base/files.h"
#include "base/log.h"
#include "base/metrics.h"
#include "rows/protocol.h"

#define WATCH_INTERVAL (20 * MILLISECOND)

const char *worker_path(const struct worker *worker, struct arena *arena, const char *name)
{
    return arena_printf(arena, "%s/%s", worker->directory, name);
}

/*
 * The process gets no environment, which holds credentials, and a process group of its own, so that
 * Ctrl-C does not reach it. Gives 0 or an errno.
 */
static int spawn(struct worker *worker, struct arena *arena, int socket)
{
    char *argv[] = {WORKER_PROGRAM, arena_printf(arena, "%" PRId64, worker->limits.memory_mib),
                    NULL};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none;

    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, socket, STDOUT_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    posix_spawn_file_actions_addchdir_np(&actions, worker->directory);

    int cause =
        posix_spawn(&worker->pid, worker->program, &actions, &attributes, argv, (char *[]){NULL});
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return cause;
}

static bool start(struct worker *worker, struct arena *arena, struct error *err)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fail_errno(err, "cannot start a worker");

    const struct timeval timeout = {.tv_sec = worker->limits.timeout_seconds};
    setsockopt(ends[0], SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout));

    int cause = spawn(worker, arena, ends[1]);
    close(ends[1]);
    worker->socket = ends[0];
    if (cause == 0)
        return true;
    close(ends[0]);
    worker->pid = 0;
    errno = cause;
    return fail_errno(err, "cannot start %s", worker->program);
}

void worker_stop(struct worker *worker)
{
    if (!worker->pid)
        return;
    kill(worker->pid, SIGKILL);
    waitpid(worker->pid, NULL, 0);
    close(worker->socket);
    worker->pid = 0;
}

static void remove_entry(struct arena *arena, const char *path)
{
    (void)arena;
    directory_remove(path);
}

void worker_clear(const struct worker *worker)
{
    struct arena *arena = arena_new();

    directory_each(arena, worker->directory, remove_entry);
    arena_free(arena);
}

static bool is_readable(const struct worker *worker, int64_t timeout)
{
    struct pollfd watch = {.fd = worker->socket, .events = POLLIN};

    return TEMP_FAILURE_RETRY(poll(&watch, 1, (int)(timeout / MILLISECOND))) > 0;
}

/*
 * DuckDB keeps to its limit by spilling, but does not count all that it allocates. An rlimit would
 * count too much: the address space that it reserves and never touches.
 */
static bool uses_too_much_memory(const struct worker *worker)
{
    char path[32], line[128] = "";

    snprintf(path, sizeof(path), "/proc/%d/statm", (int)worker->pid);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;

    const char *second_field = fgets(line, sizeof(line), file) ? strchr(line, ' ') : NULL;
    fclose(file);
    if (!second_field)
        return false;

    long resident_mib = strtol(second_field, NULL, 10) * getpagesize() / (long)MIB;
    return resident_mib > 2 * worker->limits.memory_mib + WORKER_SPARE_MIB;
}

static bool should_stop(const struct worker *worker)
{
    return (worker->is_cancelled && *worker->is_cancelled) ||
           activity_is_cancelled(activity_current());
}

/* Gives NULL, or what went wrong in words that follow "the worker". */
static const char *send_and_receive(const struct worker *worker, const char *sql, struct buf *reply)
{
    int64_t deadline = clock_monotonic() + worker->limits.timeout_seconds * SECOND;
    struct bytes request = bytes_of_text(sql);
    uint8_t chunk[4096];

    request.size++; /* its NUL */
    if (!fd_write_all(worker->socket, request))
        return "died";
    while (reply->size < 2 || reply->data[reply->size - 1] != '\0') {
        while (!is_readable(worker, WATCH_INTERVAL)) {
            if (clock_monotonic() > deadline)
                return "ran past --worker-timeout";
            if (should_stop(worker))
                return "was stopped";
            if (uses_too_much_memory(worker))
                return "outgrew --worker-memory";
        }

        ssize_t size = read(worker->socket, chunk, sizeof(chunk));
        if (size <= 0 || reply->size > 16 * MIB)
            return "died";
        buf_add(reply, (struct bytes){chunk, (size_t)size});
    }
    return NULL;
}

static bool fail_with_status(enum worker_status status, struct error *err)
{
    switch (status) {
    case WORKER_OUT_OF_MEMORY:
        return fail(err, ERR_WORKER_FAILED,
                    "the file needs more memory than --worker-memory allows");
    case WORKER_DISK_FULL:
        return fail(err, ERR_STORAGE_FULL, "the worker's disk is full");
    case WORKER_BAD_SQL:
        return fail(err, ERR_UNREADABLE_FILE, "the rows cannot be read in the footer's schema");
    case WORKER_BAD_TIME:
        return fail(err, ERR_UNREADABLE_FILE,
                    "a time of day is not between 00:00 and 24:00; write a span of time as a "
                    "duration or an integer");
    default:
        return fail(
            err, ERR_UNREADABLE_FILE,
            "the rows cannot be read: a page is damaged, or a value is not valid for its type");
    }
}

bool worker_run(struct worker *worker, struct arena *arena, const char *sql, const char **cell,
                struct error *err)
{
    struct buf reply = {.arena = arena};

    if (!activity_check(activity_current(), err))
        return false;
    if (worker->pid && is_readable(worker, 0))
        worker_stop(worker); /* it died while idle, which is no request's fault */
    if (!worker->pid && !start(worker, arena, err))
        return false;

    const char *fault = send_and_receive(worker, sql, &reply);
    if (fault) {
        worker_stop(worker);
        if (!activity_check(activity_current(), err))
            return false;
        if (!should_stop(worker)) {
            counter_add(COUNTER_WORKER_FAILURES, 1);
            log_event(LOG_WARNING, "worker_failed", log_text("cause", fault));
        }
        return fail(err, ERR_WORKER_FAILED, "the worker %s while it read a file", fault);
    }

    const char *text = buf_string(&reply);
    *cell = text + 1;
    if (*text == WORKER_OK)
        return true;
    worker_stop(worker); /* after some errors DuckDB refuses all further work */
    return fail_with_status((enum worker_status)text[0], err);
}
