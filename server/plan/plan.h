/* Finds the files that hold a reader's rows: prune in memory, ask which are alive, then decide. */
#ifndef TARN_PLAN_PLAN_H
#define TARN_PLAN_PLAN_H

#include "access/scope.h"
#include "catalog/history.h"
#include "plan/candidate.h"

enum { PLAN_MAX_FILES = 100000 };

struct plan_query {
    const struct table *table; /* opened for PRIVILEGE_SELECT */
    struct point at;
    json_t *filter; /* or NULL */
    bool accepts_mappings;
    size_t page_size; /* 0 for the whole plan */
    int64_t position; /* 0, or where the last page ended */
};

struct planned_file {
    struct object_key key;
    int64_t size, rows;
    const struct mapping *mapping; /* set if the reader must apply it */
};

struct plan {
    struct snapshot snapshot;
    struct view view;
    struct planned_file *files;
    size_t count;
    bool is_done, has_more;
    int64_t next_position;
    struct walk *walk;
};

/* The plan lives in the caller's arena. */
MUST_USE bool plan_begin(const struct planner *planner, struct caller *caller,
                         const struct plan_query *query, struct plan *plan, struct error *err);
/* Goes on until the plan is done, or must wait on the latch for workers. Then call it again. */
MUST_USE bool plan_advance(struct plan *plan, struct caller *caller, struct latch *latch,
                           struct error *err);

#endif
