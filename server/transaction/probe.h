/* Finds a search's rows in scan tasks. It scans only where statistics cannot tell. */
#ifndef TARN_TRANSACTION_PROBE_H
#define TARN_TRANSACTION_PROBE_H

#include "transaction/search_job.h"

struct probe {
    struct search_job job;
    struct scan_task found; /* the task's slices, narrowed to the rows that match */
    struct file updated;    /* those rows with the search's values; it has no rows without values */
};

/* False if statistics show that every row of the task matches, and the search needs none read. */
bool probe_needs_scan(const struct search *search, struct arena *arena,
                      const struct scan_task *task);
/* Gives a finished probe for each task, in `arena`. No job is left running, even if it fails. */
MUST_USE bool probe_tasks(const struct search *search, struct arena *arena,
                          const struct scan_task *tasks, size_t count, struct probe **probes,
                          struct error *err);

#endif
