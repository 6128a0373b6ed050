/* Leases on tables, which the API calls locks. sql/005_leases.sql has the rules. */
#ifndef TARN_TRANSACTION_LEASES_H
#define TARN_TRANSACTION_LEASES_H

#include "access/scope.h"
#include "commit/idempotency.h"
#include "db/watcher.h"

enum { LEASE_MAX_TTL = 3600, LEASE_MAX_WAIT = 300, LEASE_USUAL_SECONDS = 30 };

struct lease_id {
    uint8_t bytes[16];
};

struct lease {
    struct watch watch; /* first, so that a watch is its lease */
    struct lease_id id;
    struct bytes tables; /* as they were asked for */
    bool is_granted, is_next;
    int64_t expires_at;
};

struct lease_request {
    struct param_array tables; /* their ids */
    int64_t ttl, wait;         /* in seconds */
    struct idempotency key;    /* with one, a repeated request finds the same lease */
};

watch_poll leases_poll;

/* Joins the queue. Once the latch has let the caller go on, lease_result has the outcome. */
MUST_USE bool lease_ask(struct watcher *watcher, struct caller *caller,
                        struct lease_request *request, struct lease *lease, struct latch *latch,
                        struct error *err);
MUST_USE bool lease_result(const struct lease *lease, struct error *err);
/* Leaves the queue, and gives the lease back unless `keeps_granted`. It needs no valid caller. */
MUST_USE bool lease_abandon(struct db *db, struct lease_id id, bool keeps_granted,
                            struct error *err);
/* With a `ttl` of 0 it keeps the one that it has. */
MUST_USE bool lease_renew(struct caller *caller, struct lease_id id, int64_t ttl,
                          int64_t *expires_at, struct error *err);
MUST_USE bool lease_release(struct caller *caller, struct lease_id id, bool *was_held,
                            struct error *err);

const char *lease_id_text(struct arena *arena, struct lease_id id);
MUST_USE bool lease_id_parse(struct arena *arena, const char *text, struct lease_id *id,
                             struct error *err);

struct lease_record {
    const char *principal;
    bool is_granted;
    int64_t expires_at;
};

/* These take a table opened for PRIVILEGE_ADMIN. The holder comes first, then the queue. */
MUST_USE bool leases_list(struct caller *caller, const struct table *table,
                          struct lease_record **leases, size_t *count, struct error *err);
/* Ends the holder's lease, on all of its tables. */
MUST_USE bool leases_break(struct caller *caller, const struct table *table, bool *was_held,
                           struct error *err);

#endif
