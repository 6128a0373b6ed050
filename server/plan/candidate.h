/*
 * Decides what a reader gets for one scan task: nothing, the original file, or an extract.
 *
 * A *candidate* is a scan task that the walk could not rule out. These rules hold:
 *   1. Inline files, and files that only the worker reads rightly, are given as extracts.
 *   2. A reader who may not see every row gets an original only if the file has been measured, and
 *      its statistics prove that every row in it is visible. A footer's claims prove nothing.
 *   3. An original that needs a mapping or has deleted rows goes only to a reader that accepts
 * that.
 *   4. DECISION_MEASURE is never final. A worker measures the file, and it is then decided again.
 */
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
    struct predicate filter; /* tests the values that the reader gets, which may be masked */
    struct predicate wanted; /* the visible rows that may match it, going by their raw values */
    bool accepts_mappings, accepts_deletes; /* never set for a restricted reader */
};

enum decision {
    DECISION_SKIP,
    DECISION_ORIGINAL,
    DECISION_EXTRACT,
    DECISION_MEASURE /* the original, if measuring it proves that all of its rows are visible */
};

struct candidate {
    struct scan_task task;
    bool is_plain; /* the file reads in the reader's schema without a mapping */
    enum decision decision;
    struct extract extract; /* for DECISION_EXTRACT */
    struct job *job;        /* NULL until one has been started */
};

/* Decides as far as statistics can, and sets the key of an extract. Pure. */
void candidate_decide(const struct plan_reader *reader, struct arena *arena,
                      struct candidate *candidate);
/* Whether a worker must measure its file or build its extract, and has not been asked to. */
bool candidate_needs_job(const struct candidate *candidate);
/*
 * Starts that job. Until the latch resumes, the candidate is the job's, and `reader` must not
 * change. What the job finds lives as long as `arena`.
 */
void candidate_start_job(const struct plan_reader *reader, struct arena *arena,
                         struct candidate *candidate, struct latch *latch);

#endif
