#include "plan/extract.h"

#include "base/log.h"
#include "base/metrics.h"
#include "expr/mask.h"
#include "rows/output.h"
#include "rows/scratch.h"
#include "rows/select.h"
#include "stats/measure.h"

#define USE_INTERVAL (600 * SECOND) /* a plan writes no more often than this for one extract */

/* Raise it when the worker comes to read a file otherwise: older extracts then go unused. */
enum { RECIPE_VERSION = 2 };

/* Comments and nullability are left out, so changing them keeps the extracts. */
struct digest extract_recipe_digest(struct arena *arena, const struct extract_recipe *recipe)
{
    struct digest visible = predicate_digest(arena, recipe->visible);
    struct buf text = {.arena = arena};

    buf_varint(&text, RECIPE_VERSION);
    buf_add(&text, BYTES_OF(recipe->table));
    buf_add(&text, BYTES_OF(visible));
    for (const struct column *c = recipe->schema; (c = column_next(c));) {
        buf_printf(&text, "%d %s ", c->id, type_name(arena, c->type));
        buf_json_string(&text, c->name.text);
        if (c->mask) {
            buf_text(&text, mask_kind_name(c->mask->kind));
            buf_json_string(&text, c->mask->constant.text ? c->mask->constant.text : "");
        }
    }
    return digest_of(buf_bytes(&text));
}

static void write_sources(struct buf *out, const struct scan_task *task)
{
    for (size_t i = 0; i < task->count; i++) {
        buf_varint(out, (uint128)task->slices[i].file.ordinal);
        row_set_write(out, task->slices[i].rows);
    }
}

bool extract_sources(struct arena *arena, struct bytes stored, struct position_list *sources,
                     struct error *err)
{
    struct row_set rows;
    uint128 ordinal;

    for (*sources = (struct position_list){0}; stored.size;) {
        if (!bytes_take_varint(&stored, &ordinal))
            return fail(err, ERR_INTERNAL, "the sources of an extract are damaged");
        if (!stored_rows_take(arena, &stored, &rows, err))
            return false;
        position_list_add(arena, sources, (int64_t)ordinal, rows);
    }
    return true;
}

struct digest extract_key(struct arena *arena, const struct extract_recipe *recipe,
                          const struct scan_task *task)
{
    struct buf text = {.arena = arena};

    buf_add(&text, BYTES_OF(recipe->digest));
    write_sources(&text, task);
    return digest_of(buf_bytes(&text));
}

/* Only to choose which go first, so a database that cannot be written to still serves plans. */
static void note_use(struct db *db, struct param_array *keys)
{
    struct error err;

    if (keys->count &&
        !db_query(db,
                  "UPDATE extracts SET used_at = now() WHERE key IN (SELECT key FROM extracts"
                  " WHERE key = ANY ($1) FOR UPDATE SKIP LOCKED)",
                  PARAMS(param_array(keys)), NULL, &err))
        log_event(LOG_WARNING, "extract_use_lost", log_text("cause", err.detail));
}

bool extracts_find(const struct backend *backend, struct db *db, struct extract **extracts,
                   size_t count, bool with_sources, struct error *err)
{
    struct param_array keys = param_array_new(db->arena, SQL_BYTEA),
                       used = param_array_new(db->arena, SQL_BYTEA);
    int64_t lately = clock_now() - MIN(backend->extract_life / 4, USE_INTERVAL);
    struct row rows;

    if (count == 0)
        return true;
    for (size_t i = 0; i < count; i++)
        param_array_add(&keys, param_bytea(BYTES_OF(extracts[i]->key)));
    if (!db_query(db,
                  "SELECT n - 1, object, size, rows, stats, CASE WHEN $2 THEN sources END, used_at"
                  " FROM unnest($1) WITH ORDINALITY wanted (key, n),"
                  " LATERAL (SELECT * FROM extracts WHERE key = wanted.key OFFSET 0) e",
                  PARAMS(param_array(&keys), param_boolean(with_sources)), &rows, err))
        return false;
    while (row_next(&rows)) {
        struct extract *extract = extracts[row_bigint(&rows)];

        extract->is_built = true;
        row_fixed(&rows, &extract->object, sizeof(extract->object));
        extract->size = row_bigint(&rows);
        extract->rows = row_bigint(&rows);
        extract->stats = row_bytea(&rows);
        extract->sources = row_bytea(&rows);
        if (row_time(&rows) < lately)
            param_array_add(&used, param_bytea(BYTES_OF(extract->key)));
    }
    note_use(db, &used);
    return true;
}

bool extract_trace(struct db *db, struct object_key object, int64_t *rows,
                   struct position_list *sources, struct error *err)
{
    struct row row;

    if (!db_query(db,
                  "SELECT rows, sources FROM extracts WHERE object = $1"
                  " UNION ALL SELECT rows, sources FROM garbage WHERE object = $1",
                  PARAMS(param_bytea(BYTES_OF(object))), &row, err))
        return false;
    if (!row_next(&row))
        return fail(err, ERR_FILE_GONE, "this file is no longer kept; plan again");
    *rows = row_bigint(&row);
    return extract_sources(db->arena, row_bytea(&row), sources, err);
}

/* Sets the extract's sources and its count of rows, and gives the row selection for them. */
static bool choose_rows(struct worker *worker, struct arena *arena, const struct predicate *visible,
                        struct scan_task task, const struct input *staged, struct extract *extract,
                        struct bytes *selection, struct error *err)
{
    struct buf sources = {.arena = arena};
    struct bytes found;

    if (predicate_is_true(visible)) {
        *selection = scan_task_selection(arena, &task);
    } else {
        if (!rows_select(worker, arena, staged, visible, NULL, &found, err))
            return false;
        *selection = scan_task_selection_within(arena, &task, found);
        task = scan_task_narrow(arena, &task, found);
    }
    for (size_t i = 0; i < task.count; i++)
        extract->rows += task.slices[i].rows.count;
    write_sources(&sources, &task);
    extract->sources = buf_bytes(&sources);
    return true;
}

/* It is measured, not read from its footer, so that pruning depends on the visible rows alone. */
static bool write_rows(const struct store *store, struct worker *worker, struct arena *arena,
                       const struct extract_recipe *recipe, const struct scan_task *task,
                       const struct input *staged, struct extract *extract, struct error *err)
{
    const struct input input = {recipe->schema, staged->sources, staged->count};
    struct copy_order order = {&input, .output = scratch_name(arena, "parquet")};
    struct measurement measurement;
    int64_t written;

    if (!choose_rows(worker, arena, recipe->visible, *task, staged, extract, &order.selection, err))
        return false;
    if (extract->rows == 0)
        return true;
    if (!rows_copy(worker, arena, &order, &written, err) ||
        !stats_measure(worker, arena, &INPUT_OF(recipe->schema, order.output), &PREDICATE_TRUE,
                       &measurement, err))
        return false;
    if (written != extract->rows)
        return fail(err, ERR_UNREADABLE_FILE, "it does not hold the rows that its footer counts");
    extract->stats = measurement.stats;
    return output_finish(worker, arena, order.output, recipe->schema, err) &&
           store_put_file(store, extract->object, worker_path(worker, arena, order.output),
                          &extract->size, err);
}

/* An erasure that comes after this will find the extract. One that came before must not be undone.
 */
static bool check_not_erased(struct db *db, int32_t table, const struct scan_task *task,
                             const struct extract *extract, struct error *err)
{
    struct position_list read = {0};
    bool is_sound;

    for (size_t i = 0; i < task->count; i++)
        position_list_add(db->arena, &read, task->slices[i].file.ordinal, task->slices[i].rows);
    if (!db_query(db, "SELECT pg_advisory_xact_lock_shared(history_locks(), $1)",
                  PARAMS(param_integer(table)), NULL, err) ||
        !files_still_hold(db, table, read, &is_sound, err))
        return false;
    if (is_sound)
        return true;
    db_release(db);
    return keys_abandon(db, &extract->object, 1, err) &&
           fail(err, ERR_STALE, "the table keeps changing; try again");
}

bool extract_build(const struct backend *backend, struct worker *worker, struct db *db,
                   const struct extract_recipe *recipe, const struct scan_task *task,
                   const struct input *staged, struct extract *extract, struct error *err)
{
    struct param key = param_bytea(BYTES_OF(extract->key));
    int32_t patience_ms = (int32_t)(2000 * worker->limits.timeout_seconds);

    if (!key_stock_take(backend->keys, db, &extract->object, err) || !db_begin(db, err) ||
        !db_query(db, "SELECT lock_extract($1, $2)", PARAMS(key, param_integer(patience_ms)), NULL,
                  err) ||
        !extracts_find(backend, db, &extract, 1, true, err))
        return false;
    if (extract->is_built)
        return true;
    if (!write_rows(backend->store, worker, db->arena, recipe, task, staged, extract, err) ||
        !check_not_erased(db, recipe->table, task, extract, err) ||
        !db_query(db, "SELECT record_extract($1, $2, $3, $4, $5, $6, $7)",
                  PARAMS(key, param_integer(recipe->table),
                         param_if(extract->rows > 0, param_bytea(BYTES_OF(extract->object))),
                         param_bigint(extract->size), param_bigint(extract->rows),
                         param_bytea(extract->stats), param_bytea(extract->sources)),
                  NULL, err) ||
        !db_script(db, "COMMIT", err))
        return false;
    extract->is_built = true;
    counter_add(COUNTER_EXTRACTS_BUILT, 1);
    counter_add(COUNTER_EXTRACT_BYTES, (uint64_t)extract->size);
    return true;
}
