/* Leases on tables, which the API calls locks. sql/functions/leases.sql has the rules. */
#ifndef TARN_TRANSACTION_LEASES_H
#define TARN_TRANSACTION_LEASES_H

#include "access/scope.h"
#include "commit/idempotency.h"
#include "db/watcher.h"
#include "metadata/leases.h"

enum { LEASE_MAX_TTL = 3600, LEASE_MAX_WAIT = 300, LEASE_USUAL_SECONDS = 30 };

struct lease {
    struct watch watch;
    struct lease_id id;
    struct lineage_ids lineages; /* as they were asked for */
    bool is_granted, is_next;
    int64_t expires_at;
};

struct lease_request {
    struct lineage_ids lineages;
    int64_t ttl, wait;      /* in seconds */
    struct idempotency key; /* with one, a repeated request finds the same lease */
};

watch_poll leases_poll;

/* Joins the queue. Once the latch has let the caller go on, lease_result has the outcome. */
MUST_USE bool lease_ask(struct watcher *watcher, struct caller *caller,
                        struct lease_request *request, struct lease *lease, struct latch *latch,
                        struct error *err);
MUST_USE bool lease_result(const struct lease *lease, struct error *err);

/* Whether it is on just these, in this order. */
bool lease_covers(const struct lease *lease, struct lineage_ids lineages);

const char *lease_id_text(struct arena *arena, struct lease_id id);
MUST_USE bool lease_id_parse(struct arena *arena, const char *text, struct lease_id *id,
                             struct error *err);

#endif
