/* Builds the pieces of plan/piece.h. It blocks on a worker, so it belongs in a job. */
#ifndef TARN_PLAN_PIECE_BUILD_H
#define TARN_PLAN_PIECE_BUILD_H

#include "plan/piece.h"

/*
 * Builds the piece, or waits for whoever is building it, and sets its record. The footer of its
 * base must have been loaded. It releases the workspace's session, and empties its worker's
 * directory.
 */
MUST_USE bool piece_build(struct workspace workspace, const struct plan_reader *reader,
                          struct piece *piece, struct error *err);

#endif
