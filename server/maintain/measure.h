/* The phase that scans files which have no statistics yet. See sql/functions/files.sql. */
#ifndef TARN_MAINTAIN_MEASURE_H
#define TARN_MAINTAIN_MEASURE_H

#include "maintain/pass.h"

/* A file that cannot be read is recorded as unreadable, and does not fail the phase. */
MUST_USE bool measure_table(struct pass *pass, struct workspace workspace, struct error *err);

#endif
