/* The record of who did what, and who was denied. Safe on any thread. */
#ifndef TARN_ACCESS_AUDIT_H
#define TARN_ACCESS_AUDIT_H

#include "access/caller.h"
#include "metadata/audit.h"

struct audit;

/* Freeing `arena` writes what is waiting. */
struct audit *audit_new(struct arena *arena, struct db_pool *database, int64_t retention_days);
/* Copies the event, which is written within a fifth of a second. */
void audit_add(struct audit *audit, const struct audit_event *event);
/* Writes it in the session's transaction, so that it stands or falls with a change. */
MUST_USE bool audit_write(struct db *db, struct arena *scratch, const struct audit_event *event,
                          struct error *err);

/* Lists events, the newest first. The caller needs `admin` on the catalog. */
MUST_USE bool audit_list(struct audit *audit, struct caller *caller,
                         const struct audit_filter *filter, struct page *page,
                         struct audit_event **events, struct error *err);

#endif
