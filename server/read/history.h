/* Versions, commits and tags. Whatever takes a table takes `select` on it. */
#ifndef TARN_READ_HISTORY_H
#define TARN_READ_HISTORY_H

#include "access/open.h"
#include "catalog/history.h"
#include "metadata/tags.h"

/* Of the whole catalog. Any caller may know it. */
MUST_USE bool read_latest_version(struct caller *caller, int64_t *version, struct error *err);
/* Turns a version, a time or a tag, or none for the head, into the point that a read takes. */
MUST_USE bool read_point(struct caller *caller, const struct table *table, struct point_spec spec,
                         struct point *point, struct error *err);
/* The version of the table's head or, unless `since` is NULL, of its first commit from there on. */
MUST_USE bool read_version(struct caller *caller, const struct table *table,
                           const struct point *since, int64_t *version, struct error *err);
/* The last version before a point. A feed from it starts with any commit at that point. */
MUST_USE bool read_version_before(struct caller *caller, const struct table *table,
                                  struct point point, int64_t *version, struct error *err);
/* When the table came to be as it is at a version that a plan has just given. */
MUST_USE bool read_commit_time(struct caller *caller, const struct table *table, int64_t version,
                               int64_t *time, struct error *err);

struct commit_list {
    struct commit_record *commits; /* as many as the page counts, the newest first */
    bool has_details; /* otherwise each has only its version, its time and its operation */
};

/* A restricted caller gets no details, and may not filter by them. */
MUST_USE bool read_history(struct caller *caller, const struct table *table,
                           const struct history_filter *filter, struct page *page,
                           struct commit_list *list, struct error *err);
MUST_USE bool read_tags(struct caller *caller, const struct table *table, struct page *page,
                        struct tag **tags, struct error *err);

#endif
