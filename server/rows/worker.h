/* The daemon's end of one worker process. For one thread at a time. */
#ifndef TARN_ROWS_WORKER_H
#define TARN_ROWS_WORKER_H

#include <stdatomic.h>
#include <sys/types.h>

#include "base/arena.h"
#include "base/error.h"

/* What a worker's process may hold beyond twice DuckDB's limit, before it is killed. */
enum { WORKER_SPARE_MIB = 512 };

struct worker_limits {
    int64_t memory_mib;      /* DuckDB's own limit */
    int64_t timeout_seconds; /* for one statement */
    int64_t quota_seconds;   /* for one principal, in an hour */
};

struct worker {
    const char *program, *directory;
    struct worker_limits limits;
    pid_t pid; /* 0 until the first statement, and after a failure */
    int socket;
    const atomic_bool *is_cancelled; /* NULL, or a flag that stops the running statement once set */
};

/* Where the daemon finds a file that the worker's SQL calls `name`. */
const char *worker_path(const struct worker *worker, struct arena *arena, const char *name);
/*
 * Runs SQL, and gives the first cell of its result. A file that DuckDB cannot read is
 * ERR_UNREADABLE_FILE. A worker that dies or overruns is ERR_WORKER_FAILED, and is replaced.
 * A worker is also replaced if the thread's activity is cancelled; the error is then the
 * activity's.
 */
MUST_USE bool worker_run(struct worker *worker, struct arena *arena, const char *sql,
                         const char **cell, struct error *err);
/* Kills its process, if it has one. The next statement starts another. */
void worker_stop(struct worker *worker);
/* Empties its directory. */
void worker_clear(const struct worker *worker);

#endif
