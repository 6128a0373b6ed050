#include "commit/produce.h"

#include <inttypes.h>

#include "base/files.h"
#include "stats/measure.h"

#define OUTPUT "produced.parquet"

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

bool produce_file(const struct planner *planner, struct worker *worker, struct db *db,
                  struct copy_order order, const struct predicate *allowed, struct arena *results,
                  struct file *file, struct error *err)
{
    const struct column *schema = order.input->schema;
    struct arena *arena = db->arena;
    struct bytes parquet, stats;
    struct footer footer;
    bool needs_scan;

    order.output = OUTPUT;
    *file = (struct file){.is_measured = true};
    if (!rows_copy(worker, arena, &order, &file->rows, err) ||
        !measure_allowed(worker, arena, &INPUT_OF(schema, OUTPUT), allowed, &file->rows, &stats,
                         err) ||
        !file_map(arena, worker_path(worker, arena, OUTPUT), &parquet, err))
        return false;
    file->size = (int64_t)parquet.size;
    file->stats = bytes_copy(results, stats);
    return footer_read(arena, parquet, file->size, &footer, err) &&
           mapping_bind(arena, &footer, schema, &needs_scan, err) &&
           catalog_intern_mapping(planner->catalog, db, arena, footer.root, &file->mapping, err) &&
           key_stock_take(planner->keys, db, &file->key, err) &&
           store_put_file(planner->store, file->key, worker_path(worker, arena, OUTPUT),
                          &file->size, err);
}
