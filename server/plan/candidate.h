/* Decides what a reader gets for one scan task: nothing, the file itself, or an extract. */
#ifndef TARN_PLAN_CANDIDATE_H
#define TARN_PLAN_CANDIDATE_H

#include "access/policies.h"
#include "plan/extract.h"

/* One reader's view of one table. */
struct plan_reader {
    const struct backend *backend;
    struct extract_recipe recipe;
    int32_t principal;
    struct visibility visibility;
    struct predicate filter; /* on the values that the reader gets */
    struct predicate wanted; /* the visible rows that may match it, going by their raw values */
    bool accepts_mappings, accepts_deletes;
};

enum decision {
    DECISION_SKIP,
    DECISION_ORIGINAL,
    DECISION_EXTRACT,
    DECISION_MEASURE /* the original, if a scan bears out its footer */
};

struct candidate {
    struct scan_task task;
    bool is_plain;
    enum decision decision;
    struct extract extract;
    struct job *job; /* once one has been started */
};

/* Decides as far as statistics can. Pure. */
void candidate_decide(const struct plan_reader *reader, struct arena *arena,
                      struct candidate *candidate);
/* Whether it waits for a scan or an extract. */
bool candidate_needs_work(const struct candidate *candidate);
/* Has a worker do that. Until the latch resumes, the candidate and the view are the worker's. */
void candidate_start_work(const struct plan_reader *reader, struct arena *arena,
                          struct candidate *candidate, struct latch *latch);

#endif
