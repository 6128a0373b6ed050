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

bool produce_from(struct workspace space, const struct input *written,
                  const struct predicate *allowed, struct arena *results, struct file *file,
                  struct error *err)
{
    const char *path = worker_path(space.worker, space.arena, written->sources->file);
    struct bytes parquet, stats;
    struct footer footer;
    bool needs_scan;

    *file = (struct file){.is_measured = true};
    if (!measure_allowed(space.worker, space.arena, written, allowed, &file->rows, &stats, err) ||
        !output_finish(space.worker, space.arena, written->sources->file, written->schema, err) ||
        !file_map(space.arena, path, &parquet, err))
        return false;
    file->stats = bytes_copy(results, stats);
    return footer_read(space.arena, parquet, (int64_t)parquet.size, &footer, err) &&
           mapping_bind(space.arena, &footer, written->schema, &needs_scan, err) &&
           catalog_intern_mapping(space.backend->catalog, space.db, space.arena, footer.root,
                                  &file->mapping, err) &&
           key_stock_take(space.backend->keys, space.db, &file->key, err) &&
           store_put_file(space.backend->store, file->key, path, &file->size, err);
}

bool produce_file(struct workspace space, struct copy_order order, const struct predicate *allowed,
                  struct arena *results, struct file *file, struct error *err)
{
    order.output = scratch_name(space.arena, "parquet");
    return rows_copy(space.worker, space.arena, &order, &file->rows, err) &&
           produce_from(space, &INPUT_OF(order.input->schema, order.output), allowed, results, file,
                        err);
}
