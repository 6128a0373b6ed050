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

#endif
