/* A table's commits, and its state at each. */
#ifndef TARN_CATALOG_HISTORY_H
#define TARN_CATALOG_HISTORY_H

#include "catalog/page.h"
#include "db/db.h"

/* A version, a time, or neither for the table's head. */
struct point {
    bool has_version, has_time;
    int64_t version, time;
};

struct snapshot {
    int64_t version; /* the one asked for, or else the commit's own */
    int32_t schema_version;
    int64_t next_ordinal; /* every file of the snapshot has a lower ordinal */
    int64_t files, rows, bytes;
};

struct commit_record {
    int64_t version, time, files, rows;
    const char *operation, *author;
};

/* For one version, always the same answer. May wait for a commit in flight. */
MUST_USE bool history_snapshot(struct db *db, int32_t table, struct point at,
                               struct snapshot *snapshot, struct error *err);
/* Newest first. */
MUST_USE bool history_list(struct db *db, int32_t table, struct page *page,
                           struct commit_record **commits, struct error *err);
MUST_USE bool history_latest_version(struct db *db, int64_t *version, struct error *err);

#endif
