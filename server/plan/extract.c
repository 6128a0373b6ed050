#include "plan/extract.h"

#include "base/metrics.h"
#include "expr/mask.h"
#include "rows/select.h"
#include "stats/measure.h"

#define OUTPUT "extract.parquet"

/* Comments and nullability are left out, so changing them keeps the extracts. */
struct digest extract_recipe_digest(struct arena *arena, const struct extract_recipe *recipe)
{
    struct digest visible = predicate_digest(arena, recipe->visible);
    struct buf text = {.arena = arena};

    buf_add(&text, BYTES_OF(recipe->table));
    buf_add(&text, BYTES_OF(visible));
    for (const struct column *c = recipe->schema; (c = column_next(c));) {
        buf_printf(&text, "%d %s %s\n", c->id, type_name(arena, c->type), c->name.text);
        if (c->mask) {
            buf_text(&text, mask_kind_name(c->mask->kind));
            buf_json_string(&text, c->mask->constant.text ? c->mask->constant.text : "");
        }
    }
    return digest_of(buf_bytes(&text));
}

static void write_sources(struct buf *out, const struct unit *unit)
{
    for (size_t i = 0; i < unit->count; i++) {
        buf_varint(out, (uint128)unit->pieces[i].file.ordinal);
        row_set_write(out, unit->pieces[i].rows);
    }
}

bool extract_source_take(struct arena *arena, struct bytes *sources, struct extract_source *source,
                         struct error *err)
{
    uint128 ordinal;

    if (!bytes_take_varint(sources, &ordinal))
        return fail(err, ERR_INTERNAL, "the sources of an extract are damaged");
    source->ordinal = (int64_t)ordinal;
    return stored_rows_take(arena, sources, &source->rows, err);
}

struct digest extract_key(struct arena *arena, const struct extract_recipe *recipe,
                          const struct unit *unit)
{
    struct buf text = {.arena = arena};

    buf_add(&text, BYTES_OF(recipe->digest));
    write_sources(&text, unit);
    return digest_of(buf_bytes(&text));
}

bool extracts_find(struct db *db, struct extract **extracts, size_t count, bool with_sources,
                   struct error *err)
{
    struct param_array keys = param_array_new(db->arena, SQL_BYTEA);
    struct row rows;

    if (count == 0)
        return true;
    for (size_t i = 0; i < count; i++)
        param_array_add(&keys, param_bytea(BYTES_OF(extracts[i]->key)));
    if (!db_query(db,
                  "SELECT n - 1, object, size, rows, stats, CASE WHEN $2 THEN sources END"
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
    }
    return true;
}

bool extract_trace(struct db *db, struct object_key object, int64_t *rows, struct bytes *sources,
                   struct error *err)
{
    struct row row;

    if (!db_query(db, "SELECT rows, sources FROM extracts WHERE object = $1",
                  PARAMS(param_bytea(BYTES_OF(object))), &row, err))
        return false;
    if (!row_next(&row))
        return fail(err, ERR_NOT_FOUND, "this file is no longer kept; plan again");
    *rows = row_bigint(&row);
    *sources = row_bytea(&row);
    return true;
}

/* Sets the extract's sources and its count of rows, and gives the mask for them. */
static bool choose_rows(struct worker *worker, struct arena *arena, const struct predicate *visible,
                        struct unit unit, const struct input *staged, struct extract *extract,
                        struct bytes *mask, struct error *err)
{
    struct buf sources = {.arena = arena};
    struct bytes found;

    if (predicate_is_true(visible)) {
        *mask = unit_mask(arena, &unit);
    } else {
        if (!rows_select(worker, arena, staged, visible, NULL, &found, err))
            return false;
        *mask = unit_mask_within(arena, &unit, found);
        unit = unit_narrow(arena, &unit, found);
    }
    for (size_t i = 0; i < unit.count; i++)
        extract->rows += unit.pieces[i].rows.count;
    write_sources(&sources, &unit);
    extract->sources = buf_bytes(&sources);
    return true;
}

/* It is measured, not read from its footer, so that pruning depends on the visible rows alone. */
static bool write_rows(const struct store *store, struct worker *worker, struct arena *arena,
                       const struct extract_recipe *recipe, const struct unit *unit,
                       const struct input *staged, struct extract *extract, struct error *err)
{
    const struct input input = {recipe->schema, staged->sources, staged->count};
    struct copy_order order = {&input, .output = OUTPUT};
    struct measurement measurement;
    int64_t written;

    if (!choose_rows(worker, arena, recipe->visible, *unit, staged, extract, &order.mask, err))
        return false;
    if (extract->rows == 0)
        return true;
    if (!rows_copy(worker, arena, &order, &written, err) ||
        !stats_measure(worker, arena, &INPUT_OF(recipe->schema, OUTPUT), &PREDICATE_TRUE,
                       &measurement, err))
        return false;
    if (written != extract->rows)
        return fail(err, ERR_UNREADABLE_FILE, "it does not hold the rows that its footer counts");
    extract->stats = measurement.stats;
    return store_put_file(store, extract->object, worker_path(worker, arena, OUTPUT),
                          &extract->size, err);
}

bool extract_build(const struct planner *planner, struct worker *worker, struct db *db,
                   const struct extract_recipe *recipe, const struct unit *unit,
                   const struct input *staged, struct extract *extract, struct error *err)
{
    struct param key = param_bytea(BYTES_OF(extract->key));
    int32_t patience_ms = (int32_t)(2000 * worker->limits.timeout_seconds);

    if (!key_stock_take(planner->keys, db, &extract->object, err) || !db_begin(db, err) ||
        !db_query(db, "SELECT lock_extract($1, $2)", PARAMS(key, param_integer(patience_ms)), NULL,
                  err) ||
        !extracts_find(db, &extract, 1, true, err))
        return false;
    if (extract->is_built)
        return true;
    if (!write_rows(planner->store, worker, db->arena, recipe, unit, staged, extract, err) ||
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
