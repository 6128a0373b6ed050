/* Has a worker take statistics from a file's rows. Unlike a footer's claims, they prove things. */
#ifndef TARN_STATS_MEASURE_H
#define TARN_STATS_MEASURE_H

#include "rows/sql.h"
#include "rows/worker.h"

struct measurement {
    int64_t rows;
    int64_t outside; /* rows that do not match the predicate */
    struct bytes stats;
};

/* Decodes every value, so a file that passes can be read. */
MUST_USE bool stats_measure(struct worker *worker, struct arena *arena, const struct input *input,
                            const struct predicate *predicate, struct measurement *measurement,
                            struct error *err);

#endif
