#include "ingest/produce.h"

#include <inttypes.h>

#include "base/files.h"
#include "parquet/bind.h"
#include "rows/output.h"
#include "rows/scratch.h"
#include "stats/measure.h"

bool measure_allowed(struct worker *worker, struct arena *arena, const struct input *input,
                     const struct predicate *allowed, int64_t *rows, struct bytes *stats,
                     struct error *err)
{
    struct measurement measurement;

    if (!stats_measure(worker, arena, input, allowed, &measurement, err))
        return false;
    *rows = measurement.rows;
    *stats = measurement.stats;
    return measurement.outside == 0 ||
           fail(err, ERR_POLICY_VIOLATION,
                "the table's policies do not let you add %" PRId64 " of these %" PRId64 " rows",
                measurement.outside, measurement.rows);
}

bool produce_from(const struct backend *backend, struct worker *worker, struct db *db,
                  const struct input *written, const struct predicate *allowed,
                  struct arena *results, struct file *file, struct error *err)
{
    const char *path = worker_path(worker, db->arena, written->sources->file);
    struct bytes parquet, stats;
    struct footer footer;
    bool needs_scan;

    *file = (struct file){.is_measured = true};
    if (!measure_allowed(worker, db->arena, written, allowed, &file->rows, &stats, err) ||
        !output_finish(worker, db->arena, written->sources->file, written->schema, err) ||
        !file_map(db->arena, path, &parquet, err))
        return false;
    file->stats = bytes_copy(results, stats);
    return footer_read(db->arena, parquet, (int64_t)parquet.size, &footer, err) &&
           mapping_bind(db->arena, &footer, written->schema, &needs_scan, err) &&
           catalog_intern_mapping(backend->catalog, db, db->arena, footer.root, &file->mapping,
                                  err) &&
           key_stock_take(backend->keys, db, &file->key, err) &&
           store_put_file(backend->store, file->key, path, &file->size, err);
}

bool produce_file(const struct backend *backend, struct worker *worker, struct db *db,
                  struct copy_order order, const struct predicate *allowed, struct arena *results,
                  struct file *file, struct error *err)
{
    order.output = scratch_name(db->arena, "parquet");
    return rows_copy(worker, db->arena, &order, &file->rows, err) &&
           produce_from(backend, worker, db, &INPUT_OF(order.input->schema, order.output), allowed,
                        results, file, err);
}
