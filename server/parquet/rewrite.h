/*
 * Writes a new footer for a file's pages. Each function takes the whole file and what footer_read
 * made of it, and gives an *ending*: the footer, its length and the magic number.
 */
#ifndef TARN_PARQUET_REWRITE_H
#define TARN_PARQUET_REWRITE_H

#include "expr/column.h"
#include "parquet/footer.h"
#include "parquet/split.h"

/*
 * Gives a footer that leaves DuckDB nothing to interpret, so that it sees the same fields as
 * footer_read did. Each type has the annotations that DuckDB goes by, a struct's fields are named
 * f0, f1 and so on, and the key-value metadata is gone. So are the statistics: DuckDB does not read
 * a column that is claimed to be all NULL, so a scan would confirm a false claim.
 *
 * The chunks of FORM_SPLIT are written again, to `pages`, and the new footer points to those.
 */
MUST_USE bool footer_for_worker(struct arena *arena, struct bytes file, const struct footer *footer,
                                struct page_sink *pages, struct bytes *ending, struct error *err);

/* Gives a footer with the names of a schema, which must have the file's shape. Statistics stay. */
MUST_USE bool footer_with_names(struct arena *arena, struct bytes file, const struct footer *footer,
                                const struct column *names, struct bytes *ending,
                                struct error *err);

#endif
