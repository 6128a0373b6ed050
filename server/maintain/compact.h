/*
 * Carries out one rewrite: reads its files at the head, merges them, and commits the result.
 *
 * Terms. The inputs are the rewrite's files, and the outputs are the files that replace them. The
 * base is the snapshot at which the inputs were read. The moves say where each row went
 * (catalog/moves.h). A late delete is one that lands between the base and the commit.
 *
 * Invariants:
 * - A compaction changes no version's rows. It is an edit that empties the inputs, adds the outputs
 *   and, by way of the moves, deletes from the outputs what late deletes took from the inputs.
 * - No lock or transaction is held during the merge. A writer waits only for the commit, and a busy
 *   table cannot starve a compaction.
 * - The outputs are pending objects until the commit, so they are collected after any failure.
 */
#ifndef TARN_MAINTAIN_COMPACT_H
#define TARN_MAINTAIN_COMPACT_H

#include "maintain/choose.h"
#include "maintain/pass.h"

/* Runs as a step of its own. An input that cannot be read is recorded as unreadable. */
MUST_USE bool compact_files(struct pass *pass, struct workspace workspace,
                            const struct table_layout *layout, const struct rewrite *rewrite,
                            struct error *err);

#endif
