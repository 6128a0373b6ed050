/*
 * The files of a commit in the making. Add them, wait on the latch for any scans, submit it, wait
 * again, and read the result. It lives in the caller's arena.
 */
#ifndef TARN_COMMIT_DRAFT_H
#define TARN_COMMIT_DRAFT_H

#include "catalog/backend.h"
#include "commit/committer.h"
#include "db/watcher.h"
#include "ingest/json_rows.h"

enum { COMMIT_MAX_TABLES = 100, COMMIT_MAX_FILES = 10000, COMMIT_MAX_OPERATIONS = 10000 };

/* What writing draws on. Shared by all requests. */
struct writer {
    const struct backend *backend;
    struct committer *committer;
    struct watcher *leases;
};

struct draft {
    const struct writer *writer;
    struct caller *caller;
    struct latch *latch;
    struct commit commit;
    int64_t rows;        /* added so far */
    const char *context; /* NULL, or what names the files now being added if their scans fail */

    json_t *upload_ids; /* as a set */
    struct read_ahead *read_ahead;
    struct inspection **scans;
    size_t scan_count;
    struct table_spec *creation;
};

struct draft *draft_new(const struct writer *writer, struct caller *caller, struct latch *latch);
/* Makes the table part of the commit. The pointer lasts until another table is. */
MUST_USE bool draft_change(struct draft *draft, const struct table *table, struct change **change,
                           struct error *err);
/* For a file that needs no check. One without rows is left out. */
MUST_USE bool draft_add_file(struct draft *draft, const struct table *table, struct file *file,
                             struct error *err);

/* Lets an upload be read along with earlier ones. A bad id is left for draft_add_upload to refuse.
 */
void draft_expect_upload(struct draft *draft, const struct table *table, const char *id);

/*
 * These take a table opened for PRIVILEGE_APPEND, and the schema that the writer says it used.
 * Without one, an upload goes by the schema that it was reserved under, or else by today's.
 */
MUST_USE bool draft_add_upload(struct draft *draft, const struct table *table,
                               const struct schema *schema, const char *id, const char *label,
                               struct error *err);
MUST_USE bool draft_add_body(struct draft *draft, const struct table *table,
                             const struct schema *schema, struct bytes parquet, struct error *err);
MUST_USE bool draft_add_rows(struct draft *draft, const struct table *table,
                             const struct schema *schema, const struct json_rows *rows,
                             struct error *err);
/* The commit will make the table too, with the file's columns. It can have no other file. */
MUST_USE bool draft_add_first_body(struct draft *draft, const struct table_name *name,
                                   struct bytes parquet, const struct table **table,
                                   struct error *err);

/* Once the latch has let the caller go on: the outcome of the scans so far. */
MUST_USE bool draft_check(struct draft *draft, struct error *err);
/* The commit's key and reply must be set. */
MUST_USE bool draft_submit(struct draft *draft, struct error *err);
MUST_USE bool draft_result(const struct draft *draft, struct error *err);

#endif
