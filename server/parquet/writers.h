/*
 * Which writers' statistics are believed, by a footer's `created_by`. Released writers have got
 * bounds and null counts wrong, so all that are not known to be right are doubted. Pure.
 */
#ifndef TARN_PARQUET_WRITERS_H
#define TARN_PARQUET_WRITERS_H

#include "parquet/element.h"

/*
 * Withdraws those of the leaves' claims that the writer may have got wrong. False if the writer is
 * not trusted at all: what is left of its claims may then call for a scan, and nothing else.
 */
bool writer_vet_claims(struct bytes created_by, const struct layout *layout);

#endif
