/* Scheduling passes of maintenance, and the phases that are all SQL: expiry and purging. */
#ifndef TARN_METADATA_PASSES_H
#define TARN_METADATA_PASSES_H

#include "db/db.h"
#include "metadata/lineage.h"

/* Makes due the lineages whose changes are urgent, or are at least `delay` seconds old. */
MUST_USE bool meta_drain_maintenance_queue(struct db *db, int64_t delay, struct error *err);
/* metadata/claims.h says what the two sessions are for. */
MUST_USE bool meta_claim_due_lineage(struct db *claim, struct db *db, struct arena *arena,
                                     struct lineage *lineage, bool *found, struct error *err);

/* Gives what meta_end_pass takes to tell whether the lineage was made due again meanwhile. */
MUST_USE bool meta_begin_pass(struct db *db, struct lineage lineage, int64_t *seen_calls,
                              struct error *err);

struct pass_subject {
    bool is_due_for_purge; /* it has ended (see sql/functions/purging.sql), and cannot come back */
    int32_t revision;
    int64_t file_size;
};

MUST_USE bool meta_read_pass_subject(struct db *db, struct lineage lineage,
                                     struct pass_subject *subject, bool *found, struct error *err);

/* False if the lineage is only waiting to be purged, or has been. */
MUST_USE bool meta_is_in_use(struct db *db, struct lineage lineage, bool *is_used,
                             struct error *err);

struct pass_outcome {
    int64_t seen_calls;
    bool has_more;       /* a phase was cut short */
    bool has_changed;    /* files were rewritten */
    const char *failure; /* or NULL */
    bool is_outage;      /* the failure is not the table's */
};

/* Sets when the next pass is due. */
MUST_USE bool meta_end_pass(struct db *db, struct lineage lineage,
                            const struct pass_outcome *outcome, struct error *err);

/* Each removes about `limit` rows of each kind. */
typedef bool meta_removal(struct db *db, struct lineage lineage, int32_t limit, bool *has_more,
                          struct error *err);
MUST_USE meta_removal meta_expire_history, meta_purge_some;

/* Drops one branch whose time is up, if there is any. */
MUST_USE bool meta_drop_expired_branch(struct db *db, bool *found, struct error *err);

#endif
