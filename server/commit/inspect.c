#include "commit/inspect.h"

#include <inttypes.h>

#include "access/policies.h"
#include "objects/footer.h"
#include "rows/check.h"
#include "rows/stage.h"
#include "stats/measure.h"
#include "stats/stats.h"

bool inspect_body(struct inspection *inspection, struct bytes body, struct error *err)
{
    int64_t size = inspection->file->size = (int64_t)body.size;
    size_t needed;

    if (footer_size(body, size, &needed, err))
        return footer_read(inspection->arena, body, size, &inspection->footer, err);
    if (err->code == ERR_INVALID_PARQUET) /* curl's -d mangles a file, and -F wraps it in a form */
        error_prefix(err, "the body (with curl, use --data-binary @FILE)");
    return false;
}

bool inspect_object(struct inspection *inspection, struct error *err)
{
    struct new_file *file = inspection->file;
    struct bytes tail;

    if (object_read_tail(inspection->store, inspection->arena, file->key, &tail, &file->size, err))
        return footer_read(inspection->arena, tail, file->size, &inspection->footer, err);
    if (err->code == ERR_NOT_FOUND)
        error_set(err, ERR_UPLOAD_INCOMPLETE, "nothing has been PUT to this upload's URL");
    return false;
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
    const struct source source = {STAGED_FILE, inspection->footer.root, inspection->schema};
    struct new_file *file = inspection->file;
    struct measurement measurement;

    if (!worker_stage(worker, scratch, inspection->store, file->key, err) ||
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
