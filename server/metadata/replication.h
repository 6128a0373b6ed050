/* How far the primary has written its write-ahead log, and how far a standby has replayed it. */
#ifndef TARN_METADATA_REPLICATION_H
#define TARN_METADATA_REPLICATION_H

#include "db/db.h"

/*
 * An LSN means something only within one history, which the other members name. A timeline alone
 * does not, since two standbys that are both promoted may choose the same one. But each must then
 * take a block of versions, and the store gives a block once.
 */
struct wal_position {
    const char *database; /* the same for a database and its physical copies, and for no other */
    int32_t timeline;
    int64_t block; /* the last that was reserved: see catalog/reservation.h */
    int64_t lsn;
};

/*
 * Gives a position past every commit that a session could have seen so far. There is none while a
 * primary that has crashed or been promoted is still to take a block.
 */
MUST_USE bool meta_flushed_position(struct db *primary, struct arena *arena,
                                    struct wal_position *position, bool *found, struct error *err);

struct replay_state {
    bool is_standby;
    bool shows_receiver; /* the role may read pg_stat_wal_receiver */
    bool is_streaming;
    struct wal_position position; /* its timeline and LSN are set only if all of those are true */
};

/* The session's later statements see every commit up to that position. */
MUST_USE bool meta_replay_state(struct db *standby, struct arena *arena, struct replay_state *state,
                                struct error *err);

struct log_state {
    /* It has no block. A primary's position is what it has flushed. */
    struct replay_state replay;
    int64_t started_at; /* tells a server from its copies */
    const char *role;   /* quoted for SQL */
};

/* Works on a primary and on a standby, and needs no catalog. */
MUST_USE bool meta_log_state(struct db *db, struct arena *arena, struct log_state *state,
                             struct error *err);

/*
 * Returns once the synchronous standbys, if there are any, have every commit that has been visible
 * so far. A commit can be visible without them, if its session was ended while it waited or its
 * server has restarted. So call this before telling a writer that an earlier try has landed.
 * It rolls back any open transaction.
 */
MUST_USE bool meta_await_replication(struct db *db, struct error *err);

#endif
