/* Finds the version that a request names, and waits for a later one. */
#ifndef TARN_CATALOG_HISTORY_H
#define TARN_CATALOG_HISTORY_H

#include "db/watcher.h"
#include "metadata/history.h"

/* How a request names a point in history: by one of these at most. Starts as POINT_SPEC_NONE. */
struct point_spec {
    int64_t version;
    const char *as_of, *tag;
};

#define POINT_SPEC_NONE ((struct point_spec){.version = -1})
/* For the list that json_read takes. */
#define POINT_MEMBERS(spec)                                                                        \
    {"version", .integer = &(spec).version, .max = JSON_SAFE_MAX},                                 \
        {"as_of", .string = &(spec).as_of},                                                        \
    {                                                                                              \
        "tag", .string = &(spec).tag                                                               \
    }

/* Checks the spec, and looks up its tag or parses its time. */
MUST_USE bool history_point(struct db *db, struct arena *arena, struct lineage lineage,
                            struct point_spec spec, struct point *point, struct error *err);
/* Fails unless the table existed in the snapshot that was read at a point. */
MUST_USE bool history_check_exists(struct point at, const struct snapshot *snapshot,
                                   struct error *err);
/* Like meta_read_snapshot, but the table must exist then. */
MUST_USE bool history_snapshot(struct db *db, struct lineage lineage, struct point at,
                               struct snapshot *snapshot, struct error *err);

/*
 * Gives the `from` of a walk through the changes after a version. Before a fork's history, that is
 * its first version without any of its files, so that the rows which it inherits come as added.
 * Of main's versions a branch takes only 0, since whoever has another has some of those rows.
 */
MUST_USE bool history_changes_start(struct db *db, struct lineage lineage, int64_t version,
                                    struct snapshot *from, struct error *err);

/* Waits for a table to have a commit above a version. */
struct version_watch {
    struct watch watch;
    struct lineage lineage;
    int64_t version;
};

/* For a watcher whose watches are all of that type. */
watch_poll history_poll;

#endif
