/* A table's commits, and its state at each. */
#ifndef TARN_CATALOG_HISTORY_H
#define TARN_CATALOG_HISTORY_H

#include "catalog/page.h"
#include "db/watcher.h"

/* A version, a time, or neither for the table's head. */
struct point {
    bool has_version, has_time;
    int64_t version, time;
};

#define POINT_HEAD ((struct point){0})
#define POINT_VERSION(number) ((struct point){.has_version = true, .version = (number)})

/* What a request gives for a point. Starts as POINT_SPEC_NONE. */
struct point_spec {
    int64_t version;
    const char *as_of, *tag;
};

#define POINT_SPEC_NONE ((struct point_spec){.version = -1})
#define POINT_MEMBERS(spec)                                                                        \
    {"version", .integer = &(spec).version, .max = JSON_SAFE_MAX},                                 \
        {"as_of", .string = &(spec).as_of},                                                        \
    {                                                                                              \
        "tag", .string = &(spec).tag                                                               \
    }

MUST_USE bool history_point(struct db *db, int32_t table, struct point_spec spec,
                            struct point *point, struct error *err);

struct snapshot {
    int64_t version; /* the one asked for, or else the commit's own */
    bool exists;     /* the table had been made, and was not dropped */
    bool is_head;    /* no version was asked for */
    int32_t schema_version;
    int64_t next_ordinal; /* every file of the snapshot has a lower ordinal */
    int64_t edits;        /* the number of its last edit */
    int64_t files, rows, bytes, inline_bytes;

    /* As the table stands now. */
    int64_t horizon;      /* versions below it have expired, unless they are tagged */
    int64_t last_revival; /* the last edit that brought rows back */
};

/*
 * For one version, always the same answer, until it is ERR_VERSION_EXPIRED. The version is then
 * kept for longer than a URL lives. May wait for a commit in flight.
 */
MUST_USE bool history_state(struct db *db, int32_t table, struct point at,
                            struct snapshot *snapshot, struct error *err);
/* The same, but the table must exist then. */
MUST_USE bool history_snapshot(struct db *db, int32_t table, struct point at,
                               struct snapshot *snapshot, struct error *err);
/* Keeps a version for as long again and, `with_later` ones, all the history since. */
MUST_USE bool history_keep(struct db *db, int32_t table, int64_t version, bool with_later,
                           struct error *err);
MUST_USE bool history_latest_version(struct db *db, int64_t *version, struct error *err);
/* Moves `version` on to the table's next commit. */
MUST_USE bool history_next(struct db *db, int32_t table, int64_t *version, struct error *err);
/* When the table came to be as it is at a version that is kept. */
MUST_USE bool history_time(struct db *db, int32_t table, int64_t version, int64_t *time,
                           struct error *err);

struct commit_record {
    int64_t version, time, files, rows, rows_deleted, next_ordinal;
    const char *operation, *author, *message;
    const char *labels; /* JSON, or NULL */
};

/* NULL lets any commit through. */
struct history_filter {
    const char *author_key, *message_part, *operation, *label, *label_value;
};

/* Newest first. */
MUST_USE bool history_list(struct db *db, int32_t table, const struct history_filter *filter,
                           struct page *page, struct commit_record **commits, struct error *err);
MUST_USE bool history_find(struct db *db, int32_t table, int64_t version,
                           struct commit_record *commit, struct error *err);

/* Waits for a table to have a commit above a version. */
struct version_watch {
    struct watch watch;
    int32_t table;
    int64_t version;
};

watch_poll history_poll;

#endif
