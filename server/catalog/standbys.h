/*
 * Lends PostgreSQL's streaming standbys for heavy reads, without ever giving a stale answer.
 *
 * Terms:
 *   A *fence* is how far the primary has flushed its log when a read is about to begin.
 *   A standby is *in use* or *set aside*. It starts set aside, and is set aside again by any read
 *   that it fails. A thread of its own tries it each second, so no request waits for one that is
 *   known to be away.
 *
 * Invariants:
 *   1. A standby is read only once it has replayed to a fence of that read's own, in the primary's
 *      history. So it shows every commit that the primary would have shown.
 *   2. The check and the read are one transaction, so a pooler cannot part them.
 *   3. No standby's failure reaches a caller, who reads from the primary instead.
 */
#ifndef TARN_CATALOG_STANDBYS_H
#define TARN_CATALOG_STANDBYS_H

#include "base/clock.h"
#include "db/db.h"

/* Beside a stream of commits a standby is always a little behind, so a read waits this long. */
#define STANDBY_CATCH_UP_TIME (25 * MILLISECOND)

/* Safe on any thread. */
struct standbys;

/* `uris` has spaces between them. Gives their count. */
size_t standbys_split_uris(struct arena *arena, const char *uris, const char ***items);
/* It fails without quoting one, which may hold a password. */
MUST_USE bool standbys_check_uris(struct arena *arena, const char *uris, struct error *err);
/* Gives NULL if `uris` is NULL. The threads run until `arena` is freed. */
struct standbys *standbys_start(struct arena *arena, struct db_pool *primary, const char *uris);

/* A session on a standby. Its statements must neither write nor touch an unlogged table. */
struct standby_read {
    struct db db;
    struct standby *standby;
};

/* False if the primary must do the read. Otherwise run the statements, and end the read. */
MUST_USE bool standby_read_begin(struct standbys *standbys, struct db *primary,
                                 struct arena *scratch, struct standby_read *read);
/* `failure` is NULL if the statements succeeded. */
void standby_read_end(struct standby_read *read, const struct error *failure);

#endif
