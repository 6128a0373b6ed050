/*
 * What keeps a copy of the database, or one that has lost commits, from doing harm: reserved
 * versions, the claim to the store, and epochs. sql/functions/versions.sql and recovery.sql have
 * the rules.
 */
#ifndef TARN_METADATA_RECOVERY_H
#define TARN_METADATA_RECOVERY_H

#include "base/crypto.h"
#include "db/db.h"

/*
 * The first block to ask the store for. None is needed while at least `headroom` versions are left.
 */
MUST_USE bool meta_block_to_reserve(struct db *db, int64_t headroom, int64_t *block,
                                    bool *is_needed, struct error *err);
/* Lets one session at a time reserve a block, until its transaction ends. */
MUST_USE bool meta_lock_reservation(struct db *db, struct error *err);
/* Takes a block that the store has given. `skipped_to` is 0 if the versions just run on. */
MUST_USE bool meta_use_block(struct db *db, int64_t block, int64_t *skipped_to, struct error *err);
/* A version that a daemon saw committed and then gone, or 0. */
MUST_USE bool meta_lost_version(struct db *db, int64_t *version, struct error *err);

struct marker_verdict {
    bool is_owner, is_foreign; /* with neither, it is waiting to see whether it is a copy */
    bool must_write;           /* the new heartbeat has been recorded */
    int32_t epoch;
};

/*
 * `marked` is the heartbeat in the store's marker, or NULL if there is none. `every` is in seconds.
 */
MUST_USE bool meta_judge_marker(struct db *db, const char *marked, const char *new_beat,
                                int64_t every, struct marker_verdict *verdict, struct error *err);

struct epoch {
    int32_t number;
    int64_t last_kept, first_version;
};

/* In the session's open transaction. The epoch's number is above the one in the store's marker. */
MUST_USE bool meta_begin_epoch(struct db *db, int32_t marked_epoch, struct digest seal_key,
                               const char *new_beat, struct epoch *epoch, struct error *err);

#endif
