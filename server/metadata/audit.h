/*
 * The audit log. Names are kept as they were at the time, and are looked up by their folded keys.
 */
#ifndef TARN_METADATA_AUDIT_H
#define TARN_METADATA_AUDIT_H

#include "metadata/page.h"

/* Text that does not apply is NULL, and a version that does not is 0. */
struct audit_event {
    int64_t time;
    const char *principal, *actor, *client, *action, *table;
    const char *outcome; /* "ok", or an error's code */
    bool is_denial;
    int64_t version;
    const char *detail; /* JSON */

    const char *principal_key, *table_key; /* of one that is written */
    const char *sort_key;                  /* of one that is listed */
};

/* In the session's transaction, if it has one. */
MUST_USE bool meta_write_audit(struct db *db, const struct audit_event *events, size_t count,
                               struct error *err);
/* Removes up to `limit` events from before a time. */
MUST_USE bool meta_trim_audit(struct db *db, int64_t before, int32_t limit, struct error *err);

/* NULL and 0 let any event through. */
struct audit_filter {
    const char *principal, *table, *action;
    bool denials_only;
    int64_t since, until;
};

/* Newest first. The filter's principal and table are keys. */
MUST_USE bool meta_list_audit(struct db *db, struct arena *arena, const struct audit_filter *filter,
                              struct page *page, struct audit_event **events, struct error *err);

#endif
