#include "plan/extract.h"

#include <assert.h>

#include "base/log.h"
#include "base/metrics.h"
#include "db/lookups.h"
#include "expr/mask_kind.h"
#include "metadata/objects.h"
#include "rows/output.h"
#include "rows/scratch.h"
#include "rows/select.h"
#include "stats/measure.h"

/* The use of an extract is noted again only after this long, so most plans write nothing. */
#define USE_INTERVAL (600 * SECOND)

struct task_writer {
    struct extract_writer writer;
    const struct extract_recipe *recipe;
    const struct scan_task *task;
    const struct input *staged;
};

/* Comments and nullability are left out, so changing them keeps the extracts. */
struct digest extract_recipe_digest(struct arena *arena, const struct extract_recipe *recipe)
{
    struct digest visible = predicate_digest(arena, recipe->visible);
    int32_t identity = lineage_identity(recipe->lineage);
    struct buf text = {.arena = arena};

    buf_varint(&text, RECIPE_VERSION);
    buf_add(&text, BYTES_OF(identity));
    buf_add(&text, BYTES_OF(visible));
    for (const struct column *c = recipe->schema; (c = column_next(c));) {
        buf_printf(&text, "%d %s ", c->id, type_name(arena, c->type));
        buf_json_string(&text, c->name.text);
        mask_describe(&text, c->mask);
    }
    return digest_of(buf_bytes(&text));
}

void extract_add_source(struct buf *sources, int64_t ordinal, struct row_set rows)
{
    buf_varint(sources, (uint128)ordinal);
    row_set_write(sources, rows);
}

static void write_sources(struct buf *out, const struct scan_task *task)
{
    for (size_t i = 0; i < task->count; i++)
        extract_add_source(out, task->slices[i].file.ordinal, task->slices[i].rows);
}

bool extract_sources(struct arena *arena, struct bytes stored, struct position_list *sources,
                     struct error *err)
{
    struct row_set rows;
    uint128 ordinal;

    *sources = (struct position_list){0};
    while (stored.size) {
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

/* This only decides which extracts expire first, so a failure to write does not fail the plan. */
static void note_use(struct db *db, struct arena *arena, struct extract **extracts, size_t count,
                     int64_t recently)
{
    struct digest *keys = NULL;
    size_t key_count = 0;
    struct error err;

    for (size_t i = 0; i < count; i++)
        if (extracts[i]->is_built && extracts[i]->used_at < recently)
            *ARENA_PUSH(arena, keys, key_count) = extracts[i]->key;
    if (key_count > 0 && !meta_note_extracts_used(db, keys, key_count, &err))
        log_event(LOG_WARNING, "extract_use_lost", log_text("cause", err.detail));
}

bool extracts_find(const struct backend *backend, struct db *db, struct arena *arena,
                   struct extract **extracts, size_t count, bool with_sources, struct error *err)
{
    if (count == 0)
        return true;
    if (!meta_find_extracts(db, arena, extracts, count, with_sources, err))
        return false;
    note_use(db, arena, extracts, count,
             clock_now() - MIN(backend->extract_life / 4, USE_INTERVAL));
    return true;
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

/* Copies the visible rows, measures the copy and stores it. Without rows there is no object. */
static bool write_rows(const struct extract_writer *generic, struct workspace workspace,
                       struct extract *extract, struct error *err)
{
    const struct task_writer *writer = CONTAINER_OF(generic, const struct task_writer, writer);
    const struct extract_recipe *recipe = writer->recipe;
    const struct input *staged = writer->staged;
    struct worker *worker = workspace.worker;
    struct arena *arena = workspace.arena;
    const struct input input = {recipe->schema, staged->sources, staged->count};
    struct copy_spec order = {.input = &input, .output = scratch_name(arena, "parquet")};
    struct measurement measurement;
    int64_t written;

    if (!choose_rows(worker, arena, recipe->visible, *writer->task, staged, extract,
                     &order.selection, err))
        return false;
    if (extract->rows == 0)
        return true;
    if (!rows_copy(worker, arena, &order, &written, err))
        return false;
    if (!stats_measure(worker, arena, &INPUT_OF(recipe->schema, order.output), &PREDICATE_TRUE,
                       &measurement, err))
        return false;
    if (written != extract->rows)
        return fail(err, ERR_UNREADABLE_FILE, "it does not hold the rows that its footer counts");
    extract->stats = measurement.stats;
    if (!output_finish(worker, arena, order.output, recipe->schema, err))
        return false;
    return store_put_file(workspace.backend->store, extract->object,
                          worker_path(worker, arena, order.output), &extract->size, err);
}

/* A later erasure will find the extract, but an earlier one must not be undone by it. */
static bool check_not_erased(struct workspace workspace, struct lineage lineage,
                             const struct extract *extract, struct error *err)
{
    struct position_list read;
    bool is_intact;

    if (!extract_sources(workspace.arena, extract->sources, &read, err))
        return false;
    if (!meta_hold_history(workspace.db, lineage, err))
        return false;
    if (!position_list_is_intact(workspace.db, workspace.arena, lineage, read, &is_intact, err))
        return false;
    if (is_intact)
        return true;
    db_release(workspace.db);
    if (!meta_abandon_pending(workspace.db, &extract->object, 1, err))
        return false;
    return fail(err, ERR_STALE, "the table keeps changing; try again");
}

/* The transaction that holds the extract's lock is open, and stays so while the worker writes. */
static bool find_or_write(struct workspace workspace, const struct extract_writer *writer,
                          struct extract *extract, struct error *err)
{
    if (!db_begin_lookups(workspace.db, err))
        return false;

    bool ok =
        extracts_find(workspace.backend, workspace.db, workspace.arena, &extract, 1, true, err) &&
        (extract->is_built || writer->write(writer, workspace, extract, err));
    db_end_lookups(workspace.db);
    return ok;
}

bool extract_build_once(struct workspace workspace, const struct extract_writer *writer,
                        struct extract *extract, struct error *err)
{
    int64_t timeout_ms = 1000 * workspace.worker->limits.timeout_seconds;
    struct db *db = workspace.db;

    assert(!extract->is_built);
    if (!key_stock_take(workspace.backend->keys, db, writer->lineage.store_id, &extract->object,
                        err))
        return false;
    if (!db_begin(db, err) || !meta_lock_extract(db, extract->key, 2 * timeout_ms, err))
        return false;
    if (!find_or_write(workspace, writer, extract, err))
        return false;
    if (extract->is_built)
        return true;
    if (!check_not_erased(workspace, writer->lineage, extract, err))
        return false;
    if (!meta_record_extract(db, writer->lineage, extract, err) || !db_commit_repeatable(db, err))
        return false;
    extract->is_built = true;
    counter_add(COUNTER_EXTRACTS_BUILT, extract->rows > 0);
    counter_add(COUNTER_EXTRACT_BYTES, (uint64_t)extract->size);
    return true;
}

bool extract_build(struct workspace workspace, const struct extract_recipe *recipe,
                   const struct scan_task *task, const struct input *staged,
                   struct extract *extract, struct error *err)
{
    const struct task_writer writer = {{write_rows, recipe->lineage}, recipe, task, staged};

    return extract_build_once(workspace, &writer.writer, extract, err);
}
