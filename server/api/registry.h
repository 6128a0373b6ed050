/*
 * The requests that are under way, to list and to cancel. Safe on any thread.
 *
 * Once a second the daemon copies those that are over a second old to the database, and learns
 * which of them have been cancelled through another daemon. A quick request costs the database
 * nothing.
 */
#ifndef TARN_API_REGISTRY_H
#define TARN_API_REGISTRY_H

#include "base/json.h"
#include "db/db.h"
#include "http/exchange.h"

/* The request owns it. The texts are NULL until known, and last as long as the request. */
struct registry_entry {
    struct exchange *exchange;
    int64_t started_at; /* monotonic */
    _Atomic(const char *) action, principal, table;

    uint64_t number;
    TAILQ_ENTRY(registry_entry) link;
};

struct registry;

struct registry *registry_new(struct arena *arena, struct db_pool *database);
void registry_add(struct registry *registry, struct registry_entry *entry);
void registry_remove(struct registry *registry, struct registry_entry *entry);

/* This daemon's but for `asker`, and then the other daemons'. */
MUST_USE bool registry_list(struct registry *registry, struct db *db, struct arena *arena,
                            const struct registry_entry *asker, json_t **summaries,
                            struct error *err);
MUST_USE bool registry_cancel(struct registry *registry, struct db *db, const char *id,
                              bool *was_found, struct error *err);

#endif
