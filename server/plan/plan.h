/* Finds the files that hold a reader's rows: those of a version, or those that came and went. */
#ifndef TARN_PLAN_PLAN_H
#define TARN_PLAN_PLAN_H

#include "access/scope.h"
#include "plan/candidate.h"
#include "plan/walk.h"

enum { PLAN_MAX_FILES = 100000 };

struct plan_query {
    const struct table *table; /* opened for PRIVILEGE_SELECT */
    struct point at;
    bool is_feed;
    int64_t from;        /* of a feed: the last version that the reader has */
    bool splits_commits; /* of a whole feed: no file has the rows of two */
    json_t *filter;      /* or NULL */
    /* NULL, or what makes one more filter of `hints`, once the reader's schema is known. */
    struct predicate (*bind_hints)(struct arena *arena, const struct column *schema,
                                   const json_t *hints);
    const json_t *hints;
    int64_t enough_rows; /* unless it is 0, the plan may end once it has so many */
    bool accepts_mappings, accepts_deletes;
    size_t page_size;            /* 0 for the whole plan */
    struct scan_cursor position; /* zeroed, or where the last page ended */
};

/* Rows in a row of a feed's file that one commit changed. */
struct run {
    int64_t version, rows;
};

enum { NOT_AN_ORIGINAL = -1 };

struct planned_file {
    struct object_key key;
    int64_t ordinal; /* or NOT_AN_ORIGINAL */
    int64_t size, rows;
    const struct mapping *mapping; /* set if the reader must apply it */
    struct bytes deleted;          /* likewise: a portable bitmap */
    struct digest extract_id;      /* of an extract: its key under the plan's `id_recipe` */

    /* In a feed. */
    bool is_deletion;
    struct run *runs;
    size_t run_count;
};

struct plan {
    struct snapshot snapshot;
    struct plan_reader reader;
    const struct extract_recipe *id_recipe; /* NULL, unless it is set after plan_begin */
    struct planned_file *files;
    size_t count;
    bool is_done, has_more;
    struct scan_cursor next_position;
    struct progress *progress;
};

/* The plan lives in the caller's arena. */
MUST_USE bool plan_begin(const struct backend *backend, struct caller *caller,
                         const struct plan_query *query, struct plan *plan, struct error *err);
/* For a reader that goes through the scan tasks itself, in place of plan_advance. */
struct walk *plan_walk(const struct plan *plan);
/* Goes on until the plan is done, or must wait on the latch for workers. Then call it again. */
MUST_USE bool plan_advance(struct plan *plan, struct caller *caller, struct latch *latch,
                           struct error *err);

#endif
