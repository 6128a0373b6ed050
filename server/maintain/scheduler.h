/*
 * Starts a daemon's two threads of maintenance. The dispatcher makes passes over tables, and the
 * collector deletes what nothing needs. All daemons of a catalog share this work.
 */
#ifndef TARN_MAINTAIN_SCHEDULER_H
#define TARN_MAINTAIN_SCHEDULER_H

#include "catalog/backend.h"

/* Times are in seconds. */
struct scheduler_settings {
    bool is_off; /* it then only refreshes the marker, and the record of how long URLs live */
    int64_t url_ttl, key_ttl, compact_after, extract_budget_mib;
    int64_t backup_window; /* -1 leaves the catalog's as it is */
};

struct scheduler;

/* Freeing `arena` ends the threads, and abandons any compaction under way. */
MUST_USE bool scheduler_start(struct arena *arena, const struct backend *backend,
                              struct scheduler_settings settings, struct scheduler **scheduler,
                              struct error *err);
/* Whether this database could delete from the store when the daemon last looked. */
bool scheduler_owns_store(const struct scheduler *scheduler);

#endif
