/* How far erases and purges have come. They outlive their table, so they are found by its name. */
#ifndef TARN_READ_ERASURES_H
#define TARN_READ_ERASURES_H

#include "access/open.h"
#include "metadata/erasures.h"

/* The tables that have or had a name, and on which the caller has `select` and `alter`. */
struct erasure_scope;

/* Fails if there is no such table. */
MUST_USE bool read_erasure_scope(struct caller *caller, const struct table_name *name,
                                 const struct erasure_scope **scope, struct error *err);
/* The newest first. A restricted caller is refused, unless there are none. */
MUST_USE bool read_erasures(struct caller *caller, const struct erasure_scope *scope,
                            struct page *page, struct erasure_status **erasures, struct error *err);

#endif
