/* Commits whose files have been checked, and the one statement that writes any number of them. */
#ifndef TARN_COMMIT_BATCH_H
#define TARN_COMMIT_BATCH_H

#include "access/scope.h"
#include "base/tasks.h"
#include "commit/idempotency.h"
#include "metadata/file.h"
#include "metadata/schemas.h"

/* A stream must stand at `from`, unless it is new, and then stands at `to`. */
struct stream_move {
    const char *id;
    int64_t from, to;
};

/* What a commit adds to one table. */
struct change {
    const struct table *table;
    struct file **files;
    size_t count;
    int64_t inline_bytes;
    struct stream_move *streams;
    size_t stream_count;

    /* See commit/units.h. */
    json_t *known_units; /* by column id, the new ones included; NULL until it is needed */
    struct column_unit *new_units;
    size_t new_unit_count;
};

struct commit {
    int32_t principal;
    struct change *changes; /* each of another table */
    size_t count, file_count;
    const char *message;
    json_t *labels;
    struct idempotency key;
    json_t *reply; /* stored under the key, to which the version is added */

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
 * Sets each commit's outcome: a version, ERR_STALE, ERR_STREAM_MISMATCH, ERR_UPLOAD_GONE or, unless
 * it may `wait` a moment for locks, ERR_BUSY. False if the statement failed as a whole.
 */
MUST_USE bool batch_write(struct db *db, struct arena *scratch, struct commit **commits,
                          size_t count, bool wait, struct error *err);

#endif
