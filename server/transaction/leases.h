/*
 * A *lease*, which the API calls a lock, keeps other writers from doing more than append to some
 * lineages, until it is released or expires. A client can ask for one, and the daemon asks for one
 * on behalf of a transaction that has lost a race. This module does the waiting, and
 * sql/functions/leases.sql has the rules. These hold:
 *
 * - A lease is on all of its lineages or on none, and leases are granted in the order of asking.
 * - A request that waits holds no thread. One watcher polls for all who wait, and each poll keeps
 *   their entries in the queue from expiring.
 * - From lease_ask until the latch resumes, the `struct lease` is the watcher's.
 * - `is_granted` says only that the lease was granted. Publishing checks that it still holds.
 */
#ifndef TARN_TRANSACTION_LEASES_H
#define TARN_TRANSACTION_LEASES_H

#include "access/open.h"
#include "commit/idempotency.h"
#include "db/watcher.h"
#include "metadata/leases.h"

/* In seconds. */
enum { LEASE_MAX_TTL = 3600, LEASE_MAX_WAIT = 300, LEASE_USUAL_SECONDS = 30 };

struct lease {
    struct watch watch;
    struct lease_id id;
    struct lineage_ids lineages; /* as they were asked for */
    bool is_granted;
    bool is_next; /* its turn has come, and it waits only for a commit that is in flight */
    int64_t expires_at;
};

struct lease_request {
    struct lineage_ids lineages;
    int64_t ttl, wait;      /* in seconds */
    struct idempotency key; /* with one, a repeated request finds the same lease */
};

/* The poll of the watcher that lease_ask takes. */
watch_poll leases_poll;

/* Joins the queue. Once the latch has resumed, lease_result has the outcome. */
MUST_USE bool lease_ask(struct watcher *watcher, struct caller *caller,
                        struct lease_request *request, struct lease *lease, struct latch *latch,
                        struct error *err);
/* ERR_LOCKED if the wait ran out. */
MUST_USE bool lease_result(const struct lease *lease, struct error *err);

/* Whether the lease is on exactly these lineages, in this order. */
bool lease_covers(const struct lease *lease, struct lineage_ids lineages);

const char *lease_id_text(struct arena *arena, struct lease_id id);
MUST_USE bool lease_id_parse(struct arena *arena, const char *text, struct lease_id *id,
                             struct error *err);

#endif
