/*
 * A daemon's own directory under the scratch root, which several daemons may share. Each holds a
 * file lock on its directory for as long as it lives, so one that is not locked has been abandoned.
 */
#ifndef TARN_ROWS_SCRATCH_DIRECTORY_H
#define TARN_ROWS_SCRATCH_DIRECTORY_H

#include "base/arena.h"
#include "base/error.h"

/* Removes abandoned directories, and makes a new one that stays locked until `arena` is freed. */
MUST_USE bool scratch_directory_claim(struct arena *arena, const char *root, const char **directory,
                                      struct error *err);

#endif
