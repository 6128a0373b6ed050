/* Leases on lineages, which the API calls locks. sql/functions/leases.sql has the rules. */
#ifndef TARN_METADATA_LEASES_H
#define TARN_METADATA_LEASES_H

#include "base/crypto.h"
#include "db/db.h"
#include "metadata/lineage.h"

struct lease_id {
    uint8_t bytes[16];
};

/*
 * Joins the queue, unless this lease has. `request` is NULL unless the id comes of an idempotency
 * key.
 */
MUST_USE bool meta_queue_lease(struct db *db, struct lease_id id, int32_t principal,
                               struct lineage_ids lineages, int64_t ttl,
                               const struct digest *request, struct error *err);

struct lease_state {
    int64_t index; /* among those that were asked about */
    bool is_granted;
    bool is_next; /* it waits only for a commit in flight */
    int64_t expires_at;
};

/* Grants those whose turn has come, and gives the state of each that still exists. */
MUST_USE bool meta_grant_leases(struct db *db, struct arena *arena, const struct lease_id *ids,
                                size_t id_count, struct lease_state **states, size_t *count,
                                struct error *err);
/* With a `ttl` of 0 it keeps the one that it has. ERR_LOCK_LOST unless the principal holds it. */
MUST_USE bool meta_renew_lease(struct db *db, struct lease_id id, int32_t principal, int64_t ttl,
                               int64_t *expires_at, struct error *err);
MUST_USE bool meta_release_lease(struct db *db, struct lease_id id, int32_t principal,
                                 bool *was_held, struct error *err);
/* Leaves the queue, and gives the lease back unless `keeps_granted`. */
MUST_USE bool meta_abandon_lease(struct db *db, struct lease_id id, bool keeps_granted,
                                 struct error *err);
/* Ends the lease that is held on a lineage, on all the others that it covers too. */
MUST_USE bool meta_break_lease(struct db *db, struct lineage lineage, bool *was_held,
                               struct error *err);

struct lease_record {
    const char *principal;
    bool is_granted;
    int64_t expires_at;
};

/* The holder comes first, then the queue. */
MUST_USE bool meta_list_leases(struct db *db, struct arena *arena, struct lineage lineage,
                               struct lease_record **leases, size_t *count, struct error *err);

#endif
