/*
 * The thread that deletes what nothing needs: pending objects, idempotency keys and extracts that
 * have expired, and garbage. It also refreshes the store's marker (maintain/marker.h).
 *
 * It deletes from the store only if the marker, read after the batch was taken, is this database's.
 */
#ifndef TARN_MAINTAIN_COLLECTOR_H
#define TARN_MAINTAIN_COLLECTOR_H

#include "catalog/backend.h"

/* Times are in seconds. */
struct collector_settings {
    bool is_off; /* it then only refreshes the marker, and the record of how long URLs live */
    int64_t url_ttl, key_ttl, extract_budget_mib;
};

struct collector;

/* Judges the marker once before it returns. Freeing `arena` ends the thread. */
MUST_USE bool collector_start(struct arena *arena, const struct backend *backend,
                              struct collector_settings settings, struct collector **collector,
                              struct error *err);
/* Whether the marker was this database's when it was last read. Safe on any thread. */
bool collector_owns_store(const struct collector *collector);

#endif
