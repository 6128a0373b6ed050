/* One pass over one table, which a daemon has claimed, and its steps. */
#ifndef TARN_MAINTAIN_PASS_H
#define TARN_MAINTAIN_PASS_H

#include "catalog/history.h"
#include "maintain/choose.h"
#include "plan/scan_task.h"

struct pass {
    const struct backend *backend;
    struct worker *worker;
    struct arena *arena;
    struct db db;
    struct lineage lineage;
    int32_t revision;
    int64_t file_size;
    struct snapshot head;
    const struct schema *schema;

    int64_t deadline; /* monotonic: other tables get a turn after it */
    const atomic_bool *is_stopping;
    bool has_more;    /* a step was cut short */
    bool has_changed; /* files were rewritten, and their successors may need it too */
};

struct workspace pass_workspace(struct pass *pass);
/* Sets `has_more` if so. */
bool pass_is_over(struct pass *pass);
/* Runs one step with memory and scratch files of its own. */
MUST_USE bool pass_run(struct pass *pass,
                       bool (*step)(struct pass *pass, const void *argument, struct error *err),
                       const void *argument, struct error *err);

/* Claims a table that is due and makes a pass over it. `found` is false if none is. */
MUST_USE bool tend_next_table(const struct backend *backend, struct worker *worker,
                              const atomic_bool *is_stopping, bool *found, struct error *err);

/* scrub.c: blanks the rows of the table's erasures. */
MUST_USE bool scrub_table(struct pass *pass, struct error *err);
/* measure.c: scans the files that have no statistics. */
MUST_USE bool measure_table(struct pass *pass, struct error *err);
/* survey.c: finds the files that need it, and has compact_files rewrite them. */
MUST_USE bool compact_table(struct pass *pass, struct error *err);
/* zone_maps.c */
MUST_USE bool build_zone_maps(struct pass *pass, struct error *err);
/* compact.c */
MUST_USE bool compact_files(struct pass *pass, const struct layout *layout,
                            const struct rewrite *rewrite, struct error *err);

#endif
