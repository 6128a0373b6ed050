/* What a table's maintenance has come to, and steering it. Changes join the session's transaction.
 */
#ifndef TARN_MAINTAIN_CONTROLS_H
#define TARN_MAINTAIN_CONTROLS_H

#include "catalog/page.h"
#include "db/db.h"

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

MUST_USE bool maintenance_read(struct db *db, int32_t table, struct maintenance_status *status,
                               struct error *err);
MUST_USE bool maintenance_pause(struct db *db, int32_t table, bool is_paused, struct error *err);
/* Makes a pass due that also does what is not usually worth it. */
MUST_USE bool maintenance_force(struct db *db, int32_t table, struct error *err);

struct erasure_status {
    int64_t version, created_at;
    bool is_purge, is_scrubbed;
    bool is_paused, is_failing, has_unreadable; /* of a table that is still to be scrubbed */
    int64_t files;                              /* that have been rewritten or removed */
    int64_t objects;                            /* that are still to be deleted */
    int64_t leased_until, backed_up_until;
    int64_t retry_at; /* of one that the store has failed to delete */
    bool owns_store;
};

/* Newest first. `tables` is an array of integer; what one commit erased in them counts as one. */
MUST_USE bool maintenance_list_erasures(struct db *db, struct param_array *tables,
                                        struct page *page, struct erasure_status **erasures,
                                        struct error *err);

#endif
