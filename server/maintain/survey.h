/*
 * The phase that compacts a table: it surveys the files, has maintain/choose.h choose rewrites
 * among them, and has maintain/compact.h carry those out.
 *
 * A survey looks only at files that are new, edited, or were left unsettled by the last one. So its
 * cost follows what has changed, and not the size of the table.
 */
#ifndef TARN_MAINTAIN_SURVEY_H
#define TARN_MAINTAIN_SURVEY_H

#include "maintain/pass.h"

MUST_USE bool compact_table(struct pass *pass, struct workspace workspace, struct error *err);

#endif
