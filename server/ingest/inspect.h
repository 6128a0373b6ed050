/* Checks one file against its table, before any lock is taken. */
#ifndef TARN_INGEST_INSPECT_H
#define TARN_INGEST_INSPECT_H

#include "access/scope.h"
#include "catalog/backend.h"
#include "expr/predicate.h"
#include "ingest/json_rows.h"
#include "metadata/file.h"

/* An inspection and all that it reads live in `arena`, which goes to the worker with a scan. */
struct inspection {
    struct job job; /* first, so that a job is its inspection */
    struct arena *arena;
    const struct backend *backend;
    struct file *file;
    struct bytes tail; /* the stored object's footer and trailer, once they have been read */
    struct footer footer;
    const struct column *written_in, *current; /* the writer's schema, and the table's */
    struct predicate allowed;                  /* the rows that the writer may add */
    bool needs_scan;
    bool needs_parquet; /* inline rows that are to be stored as a file after all */
    const char *label;  /* names the file in errors, if the request has several */
};

/* Reads the footer, of a request's body or else of the stored object. Sets the file's size. */
MUST_USE bool inspect_body(struct inspection *inspection, struct bytes body, struct error *err);
MUST_USE bool inspect_object(struct inspection *inspection, struct error *err);
/* These bind the file to a schema of the table, and set its rows, mapping and statistics. */
MUST_USE bool inspect_fit(struct inspection *inspection, struct caller *caller,
                          const struct table *table, const struct schema *schema,
                          struct error *err);
MUST_USE bool inspect_json(struct inspection *inspection, struct caller *caller,
                           const struct table *table, const struct schema *schema,
                           const struct json_rows *rows, struct error *err);
/* Has a worker read the rows. That replaces the statistics with measured ones. */
void inspect_rows(struct inspection *inspection, int32_t principal, struct latch *latch);

#endif
