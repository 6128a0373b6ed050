#include "plan/extract.h"

#include "base/metrics.h"
#include "stats/measure.h"

#define OUTPUT "extract.parquet"

struct digest extract_key(struct extract_recipe recipe)
{
    return digest_of(BYTES_OF(recipe));
}

bool extracts_find(struct db *db, struct extract **extracts, size_t count, struct error *err)
{
    struct param_array keys = param_array_new(db->arena, SQL_BYTEA);
    struct row rows;

    if (count == 0)
        return true;
    for (size_t i = 0; i < count; i++)
        param_array_add(&keys, param_bytea(BYTES_OF(extracts[i]->key)));
    if (!db_query(db,
                  "SELECT n - 1, object, size, rows, stats"
                  " FROM unnest($1) WITH ORDINALITY wanted (key, n),"
                  " LATERAL (SELECT * FROM extracts WHERE key = wanted.key OFFSET 0) e",
                  PARAMS(param_array(&keys)), &rows, err))
        return false;
    while (row_next(&rows)) {
        struct extract *extract = extracts[row_bigint(&rows)];

        extract->is_built = true;
        row_fixed(&rows, &extract->object, sizeof(extract->object));
        extract->size = row_bigint(&rows);
        extract->rows = row_bigint(&rows);
        extract->stats = row_bytea(&rows);
    }
    return true;
}

/* It is measured, not read from its footer, so that pruning depends on the visible rows alone. */
static bool write_rows(const struct extract_order *order, struct worker *worker,
                       struct arena *arena, struct extract *extract, struct error *err)
{
    const struct source output = {OUTPUT, .schema = order->source->schema};
    struct measurement measurement;
    const char *count;

    if (!worker_run(worker, arena, sql_extract(arena, order->source, order->visible, OUTPUT),
                    &count, err))
        return false;
    if (!integer_parse(count, 0, INT64_MAX, &extract->rows))
        return fail(err, ERR_WORKER_FAILED, "the worker's answer makes no sense");
    if (extract->rows == 0)
        return true;
    if (!stats_measure(worker, arena, &output, &PREDICATE_TRUE, &measurement, err))
        return false;
    extract->stats = measurement.stats;
    return store_put_file(order->store, extract->object, worker_path(worker, arena, OUTPUT),
                          &extract->size, err);
}

bool extract_build(const struct extract_order *order, struct worker *worker, struct db *db,
                   struct extract *extract, struct error *err)
{
    struct param key = param_bytea(BYTES_OF(extract->key));
    int32_t patience_ms = (int32_t)(2000 * worker->limits.timeout_seconds);

    if (!key_stock_take(order->keys, db, &extract->object, err) || !db_begin(db, err) ||
        !db_query(db, "SELECT lock_extract($1, $2)", PARAMS(key, param_integer(patience_ms)), NULL,
                  err) ||
        !extracts_find(db, &extract, 1, err))
        return false;
    if (extract->is_built)
        return true;
    if (!write_rows(order, worker, db->arena, extract, err) ||
        !db_query(db, "SELECT record_extract($1, $2, $3, $4, $5, $6)",
                  PARAMS(key, param_integer(order->table),
                         param_if(extract->rows > 0, param_bytea(BYTES_OF(extract->object))),
                         param_bigint(extract->size), param_bigint(extract->rows),
                         param_bytea(extract->stats)),
                  NULL, err) ||
        !db_script(db, "COMMIT", err))
        return false;
    extract->is_built = true;
    counter_add(COUNTER_EXTRACTS_BUILT, 1);
    counter_add(COUNTER_EXTRACT_BYTES, (uint64_t)extract->size);
    return true;
}
