/* Commits whose files have been checked, and the one statement that writes any number of them. */
#ifndef TARN_COMMIT_BATCH_H
#define TARN_COMMIT_BATCH_H

#include "access/scope.h"
#include "base/tasks.h"
#include "commit/idempotency.h"
#include "store/store.h"

struct new_file {
    struct object_key key;
    int64_t size, rows;
    int32_t mapping;
    struct bytes stats;
    bool is_measured;
};

/* What a commit adds to one table. */
struct change {
    const struct table *table;
    struct new_file **files;
    size_t count;
};

struct commit {
    int32_t principal;
    struct change *changes; /* each of another table */
    size_t count, file_count;
    struct idempotency key;
    const json_t *reply; /* stored under the key, to which the version is added */

    /* The outcome. */
    int64_t version;
    struct error error;

    /* The committer's own. */
    struct latch *latch;
    int64_t deadline;
    bool goes_alone;
    TAILQ_ENTRY(commit) link;
};

/*
 * Sets each commit's outcome: a version, ERR_STALE, ERR_UPLOAD_GONE or, unless it may `wait` a
 * moment for locks, ERR_BUSY. False if the statement failed as a whole.
 */
MUST_USE bool batch_write(struct db *db, struct commit **commits, size_t count, bool wait,
                          struct error *err);

#endif
