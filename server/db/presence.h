/*
 * The advisory locks by which daemons on one database know of each other. Only db/ uses them.
 * They end with their session, so a daemon that dies leaves nothing behind.
 *
 * - The presence lock is shared by every session that serves. Whoever has it exclusively is alone,
 *   and may change anything. Daemons of the first release take this lock and none of the others.
 * - A version's lock is shared by every session of a daemon of that version.
 * - A version's stop lock is held by an upgrade that wants those daemons to stop. They poll it.
 * - The gate holds new sessions back during an upgrade that runs beside older daemons.
 *
 * A session takes its locks, passes the gate, and only then reads installed_build. So either an
 * upgrade sees the session, or the session sees the upgrade.
 */
#ifndef TARN_DB_PRESENCE_H
#define TARN_DB_PRESENCE_H

#include "db/build.h"
#include "db/connection.h"

/* Takes the locks of a session that serves, and then reads the installed build into `arena`. */
MUST_USE bool presence_join(struct db_connection *connection, const struct build *own,
                            struct arena *arena, struct build *installed, struct error *err);
MUST_USE bool presence_read_installed(struct db_connection *connection, struct arena *arena,
                                      struct build *installed, struct error *err);
MUST_USE bool presence_is_asked_to_stop(struct db_connection *connection, const struct build *own,
                                        bool *is_asked, struct error *err);

/*
 * If no other session has joined, keeps all out until the transaction ends. It does not queue for
 * the lock, since that would keep a daemon that is finishing its requests from connecting.
 */
MUST_USE bool presence_try_exclude(struct db_connection *connection, bool *is_alone,
                                   struct error *err);
/* Keeps new sessions from joining until the transaction ends. */
MUST_USE bool presence_close_gate(struct db_connection *connection, struct error *err);
/* Asks each daemon older than `version` to stop, for as long as this session lasts. */
MUST_USE bool presence_stop_older(struct db_connection *connection, const char *version,
                                  bool *is_any_running, struct error *err);

#endif
