/* Runs `tarnd check` or `tarnd new-epoch`, which print their findings to standard output. */
#ifndef TARN_RECOVERY_H
#define TARN_RECOVERY_H

#include "options.h"

/* `is_whole` is false if a table has lost a file. */
MUST_USE bool recovery_run(struct arena *arena, const struct options *options, bool *is_whole,
                           struct error *err);

#endif
