/* The record of who did what, and who was denied. Safe on any thread. */
#ifndef TARN_ACCESS_AUDIT_H
#define TARN_ACCESS_AUDIT_H

#include "access/caller.h"
#include "catalog/page.h"

/* Text that does not apply is NULL, and a version that does not is 0. */
struct audit_event {
    int64_t time;
    const char *principal, *actor, *client, *action, *table;
    const char *outcome; /* "ok", or an error's code */
    bool is_denial;
    int64_t version;
    const char *detail; /* JSON */
};

struct audit;

/* Freeing `arena` writes what is waiting. */
struct audit *audit_new(struct arena *arena, struct db_pool *database, int64_t retention_days);
/* Copies the event, which is written within a fifth of a second. */
void audit_add(struct audit *audit, const struct audit_event *event);
/* Writes it in the session's transaction, so that it stands or falls with a change. */
MUST_USE bool audit_write(struct db *db, const struct audit_event *event, struct error *err);

/* NULL and 0 let any event through. */
struct audit_filter {
    const char *principal, *table, *action;
    bool denials_only;
    int64_t since, until;
};

/* Newest first. Takes `admin` on the catalog. */
MUST_USE bool audit_list(struct audit *audit, struct caller *caller,
                         const struct audit_filter *filter, struct page *page,
                         struct audit_event **events, struct error *err);

#endif
