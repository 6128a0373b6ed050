/*
 * Where a lineage's maintenance stands, and steering it. A change joins the session's transaction.
 */
#ifndef TARN_METADATA_MAINTENANCE_H
#define TARN_METADATA_MAINTENANCE_H

#include "db/db.h"
#include "metadata/lineage.h"

struct unreadable_file {
    int64_t ordinal, added, rows, found_at;
    const char *cause;
};

/* The objects that the store has failed to delete, and the latest of those failures. */
struct undeleted {
    int64_t count, failed_at, retry_at;
    const char *cause;
};

/* A time that does not apply is 0. */
struct maintenance_status {
    bool is_paused;
    bool is_queued;  /* a change is waiting for its delay to pass */
    bool is_working; /* a pass is due, or under way */
    bool is_failing;
    bool owns_store;
    int64_t ran_at, failed_at;
    const char *failure; /* the last, or NULL */
    int64_t unseen_files, files_to_measure, garbage;
    struct undeleted undeleted;
    struct unreadable_file *unreadable; /* the first thousand */
    size_t unreadable_count;
};

MUST_USE bool meta_read_maintenance(struct db *db, struct arena *arena, struct lineage lineage,
                                    struct maintenance_status *status, struct error *err);
MUST_USE bool meta_pause_maintenance(struct db *db, struct lineage lineage, bool is_paused,
                                     struct error *err);
/* Makes a pass due that also does what is not usually worth it. */
MUST_USE bool meta_force_maintenance(struct db *db, struct lineage lineage, struct error *err);

#endif
