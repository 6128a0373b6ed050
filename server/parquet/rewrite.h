/*
 * Writes a new footer for a file's pages. Each call takes the whole file and what
 * footer_read made of it, and gives the bytes that end a file: footer, length and magic.
 */
#ifndef TARN_PARQUET_REWRITE_H
#define TARN_PARQUET_REWRITE_H

#include "expr/column.h"
#include "parquet/footer.h"
#include "parquet/split.h"

/*
 * A footer that leaves DuckDB nothing to interpret, so that it sees the fields that footer_read
 * saw. Each type has the annotations that DuckDB goes by, and a struct's fields are named f0, f1
 * and so on. There is no key-value metadata. Nor are there statistics: told that a column is all
 * NULL, DuckDB does not look, and a scan would confirm the lie. Chunks of FORM_SPLIT are
 * written again, to `pages`, and the footer points to those.
 */
MUST_USE bool footer_for_worker(struct arena *arena, struct bytes file, const struct footer *footer,
                                struct page_sink *pages, struct bytes *ending, struct error *err);

/* The same footer with the names of a schema, which must have the file's shape. */
MUST_USE bool footer_with_names(struct arena *arena, struct bytes file, const struct footer *footer,
                                const struct column *names, struct bytes *ending,
                                struct error *err);

#endif
