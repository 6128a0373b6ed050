/*
 * Decides from a footer's `created_by` whether its statistics are believed. Released writers have
 * got bounds and null counts wrong, so any writer that is not known to be right is doubted. Pure.
 */
#ifndef TARN_PARQUET_WRITERS_H
#define TARN_PARQUET_WRITERS_H

#include "parquet/layout.h"

/*
 * Withdraws those of the leaves' claims that the writer may have got wrong. False if the writer is
 * not trusted at all. What is left of its claims may then cause a scan, but never rules a file out.
 */
bool writer_vet_claims(struct bytes created_by, const struct layout *layout);

/* What Tarn's own footers say. Spliced files' bytes are fixed by their ids, so it never changes. */
#define TARN_CREATED_BY "Tarn version 1"

/* Whether readers make up for faults in the writer's pages, which they know by its name. */
bool writer_needs_its_name(struct bytes created_by);

#endif
