#include "commit/inspect.h"

#include <inttypes.h>

#include "access/policies.h"
#include "rows/check.h"
#include "stats/measure.h"
#include "stats/stats.h"

/* Most footers come whole with the first read. */
#define FIRST_READ (16 * KIB)

bool inspect_body(struct inspection *inspection, struct bytes body, struct error *err)
{
    inspection->file->size = (int64_t)body.size;
    return footer_read(inspection->arena, body, inspection->file->size, &inspection->footer, err);
}

static bool read_tail(const struct inspection *inspection, size_t size, struct bytes *tail,
                      struct error *err)
{
    if (store_get_tail(inspection->store, inspection->arena, inspection->file->key, size, tail,
                       &inspection->file->size, err))
        return true;
    if (err->code == ERR_NOT_FOUND)
        error_set(err, ERR_UPLOAD_INCOMPLETE, "nothing has been PUT to this upload's URL");
    return false;
}

bool inspect_object(struct inspection *inspection, struct error *err)
{
    struct bytes tail;
    size_t needed;

    return read_tail(inspection, FIRST_READ, &tail, err) &&
           footer_size(tail, inspection->file->size, &needed, err) &&
           (needed <= tail.size || read_tail(inspection, needed, &tail, err)) &&
           footer_read(inspection->arena, tail, inspection->file->size, &inspection->footer, err);
}

bool inspect_fit(struct inspection *inspection, struct caller *caller, const struct table *table,
                 const struct schema *schema, struct error *err)
{
    struct footer *footer = &inspection->footer;
    struct new_file *file = inspection->file;

    inspection->schema = schema->root;
    if (!mapping_bind(inspection->arena, footer, schema->root, &inspection->needs_scan, err) ||
        !policies_admit(caller, table, schema, ROWS_TO_WRITE, &inspection->allowed, err))
        return false;
    inspection->needs_scan |= table->verify_rows || table->restricted;
    file->rows = footer->rows;
    file->stats =
        bytes_copy(caller->arena, stats_from_footer(inspection->arena, footer, schema->root));
    return catalog_intern_mapping(caller->catalog, &caller->db, inspection->arena, footer->root,
                                  &file->mapping, err);
}

static bool scan(struct job *job, struct worker *worker, struct arena *scratch, struct error *err)
{
    struct inspection *inspection = (struct inspection *)job;
    const struct source source = {"source.parquet", inspection->footer.root, inspection->schema};
    struct new_file *file = inspection->file;
    struct measurement measurement;

    if (!store_get_file(inspection->store, file->key, worker_path(worker, scratch, source.file),
                        err) ||
        !rows_check(worker, scratch, &source, err) ||
        !stats_measure(worker, scratch, &source, &inspection->allowed, &measurement, err)) {
        if (err->code == ERR_UNREADABLE_FILE)
            err->code = ERR_INVALID_PARQUET; /* here it is the sender's fault, not the table's */
        return false;
    }
    if (measurement.rows != file->rows)
        return fail(err, ERR_INVALID_PARQUET,
                    "the file does not hold the rows that its footer counts");
    if (measurement.outside > 0)
        return fail(err, ERR_POLICY_VIOLATION,
                    "the table's policies do not let you add %" PRId64 " of the file's %" PRId64
                    " rows",
                    measurement.outside, measurement.rows);
    file->stats = bytes_copy(inspection->arena, measurement.stats);
    file->is_measured = true;
    return true;
}

void inspect_rows(struct inspection *inspection, struct worker_pool *workers, struct latch *latch)
{
    inspection->job.run = scan;
    worker_pool_submit(workers, &inspection->job, latch);
}
