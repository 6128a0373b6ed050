/*
 * The advisory locks by which daemons on one database know of each other. Only db/ uses them.
 * They end with their session, so a daemon that dies leaves nothing behind.
 *
 * - The presence lock is shared by every session that serves. Whoever has it exclusively is alone,
 *   and may change anything. Daemons of the first release take this lock and none of the others.
 * - A version's lock is shared by every session of a daemon of that version.
 * - A version's stop lock is held by an upgrade that wants those daemons to stop. They poll it.
 * - The turn is held by the one process that may be upgrading. Daemons poll it too.
 * - The gate is closed by an upgrade that runs beside older daemons. Each new session passes it,
 *   and so does each new transaction of a daemon that has seen the turn taken.
 *
 * A session takes its locks, passes the gate, and only then reads installed_build. So either an
 * upgrade sees the session, or the session sees the upgrade.
 *
 * Behind a pooler a daemon has no session, so each of its transactions does all that for itself
 * (sql/functions/pooling.sql). That is what keeps it safe. So that it is also seen between its
 * transactions, the daemon renews a row of pooled_daemons, which counts for five seconds.
 */
#ifndef TARN_DB_PRESENCE_H
#define TARN_DB_PRESENCE_H

#include "db/build.h"
#include "db/connection.h"

/* A process that uses the database. */
struct participant {
    struct build build;
    int64_t id; /* random */
};

/* What a daemon learns by polling. */
struct upgrade_notice {
    bool is_near;      /* somebody has the turn */
    bool asks_to_stop; /* and needs this daemon gone */
};

/* A standby may lag, so what it has installed says nothing. It counts as unavailable. */
MUST_USE bool presence_require_primary(struct db_connection *connection, struct error *err);
/* Takes the locks of a session that serves, and then reads the installed build into `arena`. */
MUST_USE bool presence_join(struct db_connection *connection, const struct participant *own,
                            struct arena *arena, struct build *installed, struct error *err);
/* These two write and remove the row of a participant behind a pooler. Otherwise they do nothing.
 */
MUST_USE bool presence_renew(struct db_connection *connection, const struct participant *own,
                             struct error *err);
void presence_leave(struct db_connection *connection, const struct participant *own);

MUST_USE bool presence_read_installed(struct db_connection *connection, struct arena *arena,
                                      struct build *installed, struct error *err);
/* Also renews. */
MUST_USE bool presence_poll(struct db_connection *connection, const struct participant *own,
                            struct upgrade_notice *notice, struct error *err);
/* Waits while the gate is closed. Call it between transactions. */
MUST_USE bool presence_pass_gate(struct db_connection *connection, struct error *err);

/* Waits for the turn, and keeps it until the transaction ends. */
MUST_USE bool presence_take_turn(struct db_connection *connection, struct error *err);
/*
 * If no other participant is there, keeps all out until the transaction ends. It does not queue for
 * the lock, since that would keep a daemon that is finishing its requests from connecting.
 */
MUST_USE bool presence_try_exclude(struct db_connection *connection, int64_t own_id, bool *is_alone,
                                   struct error *err);
/* For one who is alone: a daemon that was cut off behind a pooler will have to join again. */
MUST_USE bool presence_turn_back_absent(struct db_connection *connection, struct error *err);
/* Holds new sessions and transactions back until this transaction ends. */
MUST_USE bool presence_close_gate(struct db_connection *connection, struct error *err);
/* Asks each daemon older than `version` to stop, until the transaction ends. */
MUST_USE bool presence_stop_older(struct db_connection *connection, const char *version,
                                  bool *is_any_running, struct error *err);

#endif
