/*
 * A commit in the making. Add its files, wait on the latch for any scans, submit it, wait again,
 * and read the result. It lives in the caller's arena.
 */
#ifndef TARN_COMMIT_DRAFT_H
#define TARN_COMMIT_DRAFT_H

#include "commit/committer.h"
#include "objects/keys.h"
#include "rows/pool.h"

enum { COMMIT_MAX_TABLES = 100, COMMIT_MAX_FILES = 10000 };

/* What writing draws on. Shared by all requests. */
struct writer {
    const struct store *store;
    struct key_stock *keys;
    struct worker_pool *workers;
    struct committer *committer;
    const struct seal_key *seal_key;
};

struct draft;

struct draft *draft_new(const struct writer *writer, struct caller *caller, struct latch *latch);

/* These take a table opened for PRIVILEGE_APPEND. `label` names the upload in errors. */
MUST_USE bool draft_add_upload(struct draft *draft, const struct table *table, const char *id,
                               const char *label, struct error *err);
MUST_USE bool draft_add_body(struct draft *draft, const struct table *table, struct bytes parquet,
                             struct error *err);
/* The commit will make the table too, with the file's columns. It can have no other file. */
MUST_USE bool draft_add_first_body(struct draft *draft, const struct table_name *name,
                                   struct bytes parquet, struct error *err);
int64_t draft_rows(const struct draft *draft);

MUST_USE bool draft_submit(struct draft *draft, const struct idempotency *key, const json_t *reply,
                           struct error *err);
MUST_USE bool draft_result(const struct draft *draft, int64_t *version, struct error *err);

#endif
