/* Blanks the rows of an erasure in every file that is kept, as sql/009_erasure.sql describes. */
#include "maintain/pass.h"

#include <string.h>

#include "base/files.h"
#include "expr/predicate_bind.h"
#include "ingest/produce.h"
#include "plan/extract.h"
#include "plan/walk.h"

#define BLANKED "blanked"

enum { FILES_AT_ONCE = 64, EXTRACTS_AT_ONCE = 256 };

struct erasure {
    int64_t version, slot, end_ordinal;
    const struct schema *schema;
    struct predicate rows;
};

struct position {
    const struct erasure *erasure;
    struct walk *walk;
    const struct scan_task *task;
    struct error *unreadable; /* the first file that had to be passed over */
};

/* The schema in force when a file came has every column that any version reads from it. */
static bool schema_of_file(struct pass *pass, const struct file *file, const struct column **root,
                           struct error *err)
{
    const struct schema *schema;
    struct row row;

    if (!db_query_row(
            &pass->db,
            "SELECT max(schema_version) FROM schemas WHERE table_id = $1 AND version <= $2",
            PARAMS(param_integer(pass->table), param_bigint(file->added)), &row, err) ||
        !catalog_schema(pass->backend->catalog, &pass->db, pass->table, row_integer(&row),
                        pass->arena, &schema, err))
        return false;

    struct column *copy = schema_copy(pass->arena, schema->root);
    for (size_t i = 0; i < copy->count; i++)
        copy->children[i].nullable = true;
    *root = copy;
    return true;
}

static bool blank_inline(struct pass *pass, struct file_slice *kept, const struct column *schema,
                         struct file *copy, struct error *err)
{
    struct bytes selection = scan_task_selection(pass->arena, &(struct scan_task){kept, 1});
    const char *name = arena_printf(pass->arena, BLANKED "-%lld", (long long)kept->file.ordinal);
    struct param_array ordinals = param_array_new(pass->arena, SQL_BIGINT);
    struct buf content = {.arena = pass->arena};
    struct row row;

    param_array_add(&ordinals, param_bigint(kept->file.ordinal));
    if (!files_content(&pass->db, pass->table, &ordinals, &row, err))
        return false;

    struct bytes lines = row_next(&row) ? row_bytea(&row) : (struct bytes){0}, line;
    for (int64_t i = 0; lines.size; i++) {
        const uint8_t *end = memchr(lines.data, '\n', lines.size);

        if (!end || !bytes_take(&lines, (size_t)(end - lines.data) + 1, &line))
            return fail(err, ERR_UNREADABLE_FILE, "its last row is cut short");
        buf_add(&content, row_selection_has(selection, i) ? line : bytes_of_text("{}\n"));
    }
    *copy = (struct file){
        .size = (int64_t)content.size, .is_inline = true, buf_bytes(&content), kept->file.mapping};
    return file_append(worker_path(pass->worker, pass->arena, name), copy->content, err) &&
           measure_allowed(pass->worker, pass->arena, &INPUT_OF(schema, name, kept->mapping->root),
                           &PREDICATE_TRUE, &copy->rows, &copy->stats, err);
}

static bool blank(struct pass *pass, struct file_slice *kept, struct input staged,
                  struct file *copy, struct error *err)
{
    const struct copy_order order = {
        &staged, scan_task_selection(pass->arena, &(struct scan_task){kept, 1}), .blanks = true};

    return schema_of_file(pass, &kept->file, &staged.schema, err) &&
           (kept->file.is_inline ? blank_inline(pass, kept, staged.schema, copy, err)
                                 : produce_file(pass->backend, pass->worker, &pass->db, order,
                                                &PREDICATE_TRUE, pass->arena, copy, err)) &&
           (copy->rows == kept->file.rows ||
            fail(err, ERR_UNREADABLE_FILE, "it does not hold the rows that its footer counts"));
}

static bool replace(struct pass *pass, int64_t erasure, struct file_slice kept,
                    const struct input *staged, struct error *err)
{
    const struct file *file = &kept.file;
    struct buf erased = {.arena = pass->arena};
    bool is_kept = kept.rows.count > 0;
    struct file copy = {0};

    row_set_write(&erased, row_set_minus(pass->arena, (struct row_set){file->rows}, kept.rows));
    return (!is_kept || blank(pass, &kept, *staged, &copy, err)) &&
           db_query(&pass->db, "SELECT scrub_file($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
                    PARAMS(param_integer(pass->table), param_bigint(erasure),
                           param_bigint(file->ordinal),
                           param_if(file->erased.data != NULL, param_bytea(file->erased)),
                           param_if(is_kept, param_bytea(buf_bytes(&erased))),
                           param_if(!copy.is_inline, param_bytea(BYTES_OF(copy.key))),
                           param_if(copy.is_inline, param_bytea(copy.content)),
                           param_bigint(copy.size), param_integer(copy.mapping),
                           param_bytea(copy.stats)),
                    NULL, err);
}

/* A row that is alive came after the erasure, in its own commit, and stays. */
static bool erase_found(struct pass *pass, int64_t erasure, const struct file_slice *whole,
                        struct row_set found, const struct input *staged, struct error *err)
{
    struct param_array ordinals = param_array_new(pass->arena, SQL_BIGINT);
    struct file_slice kept = *whole, *live = NULL;
    size_t count;

    param_array_add(&ordinals, param_bigint(whole->file.ordinal));
    if (!files_alive(&pass->db, pass->table, (struct liveness){pass->head.edits, NO_EDIT},
                     &ordinals, &live, &count, err))
        return false;
    if (count)
        found = row_set_minus(pass->arena, found, live->rows);
    kept.rows = row_set_minus(pass->arena, whole->rows, found);
    return found.count == 0 || replace(pass, erasure, kept, staged, err);
}

static bool scrub_task(struct pass *pass, const void *argument, struct error *err)
{
    const struct position *at = argument;
    const struct file_slice *whole = at->task->slices;
    struct input staged = {at->erasure->schema->root};
    struct bytes selection;

    if (!scan_task_stage(pass->backend, pass->worker, &pass->db, pass->table, at->task, &staged,
                         err) ||
        !rows_select(pass->worker, pass->arena, &staged, &at->erasure->rows, NULL, &selection, err))
        return false;

    /* So that the next erasure need not read it. */
    if (!whole->file.is_measured &&
        !scan_task_measure(pass->worker, &pass->db, pass->table, at->task, &staged, NULL, err))
        return false;

    struct scan_task found = scan_task_narrow(pass->arena, at->task, selection);
    for (const struct file_slice *slice = found.slices; slice < found.slices + found.count;
         slice++) {
        while (whole->file.ordinal != slice->file.ordinal)
            whole++;
        if (!erase_found(pass, at->erasure->version, whole, slice->rows, &staged, err))
            return false;
    }
    return true;
}

static bool scrub_batch(struct pass *pass, const void *argument, struct error *err)
{
    struct position at = *(const struct position *)argument;
    struct scan_task *tasks = NULL;
    struct error cause;
    size_t count;

    if (!walk_next(at.walk, &pass->db, pass->arena, FILES_AT_ONCE, &tasks, &count, err))
        return false;
    for (at.task = tasks; at.task < tasks + count; at.task++) {
        if (pass_run(pass, scrub_task, &at, &cause))
            continue;
        scan_task_report(&pass->db, pass->table, at.task, &cause);
        if (!scan_task_is_at_fault(cause.code))
            return scan_task_blame(at.task, &cause, err);
        if (!at.unreadable->code)
            scan_task_blame(at.task, &cause, at.unreadable);
    }
    return walk_is_done(at.walk) || at.unreadable->code ||
           db_query(&pass->db, "UPDATE erasures SET slot = $3 WHERE table_id = $1 AND version = $2",
                    PARAMS(param_integer(pass->table), param_bigint(at.erasure->version),
                           param_bigint(walk_position(at.walk).slot)),
                    NULL, err);
}

/* Those whose files have expired go too: they may be the last to have the rows. */
static bool drop_extracts(struct pass *pass, const void *argument, struct error *err)
{
    struct buf *after = *(struct buf *const *)argument;
    struct param_array doomed = param_array_new(pass->arena, SQL_BYTEA);
    struct position_list sources;
    struct row rows;
    bool is_clean;

    if (!db_query(&pass->db,
                  "SELECT key, sources FROM extracts WHERE table_id = $1 AND key > $2"
                  " ORDER BY key LIMIT $3",
                  PARAMS(param_integer(pass->table), param_bytea(buf_bytes(after)),
                         param_bigint(EXTRACTS_AT_ONCE)),
                  &rows, err))
        return false;
    for (after->size = 0; row_next(&rows);) {
        struct bytes key = row_bytea(&rows);

        if (!extract_sources(pass->arena, row_bytea(&rows), &sources, err) ||
            !files_still_hold(&pass->db, pass->table, sources, &is_clean, err))
            return false;
        if (!is_clean)
            param_array_add(&doomed, param_bytea(key));
        after->size = 0;
        buf_add(after, key);
    }
    return db_query(&pass->db, "SELECT remove_extracts($1)", PARAMS(param_array(&doomed)), NULL,
                    err);
}

static bool finish(struct pass *pass, const struct erasure *erasure, struct error *err)
{
    struct buf *after = &(struct buf){.arena = pass->arena};

    do {
        if (!pass_run(pass, drop_extracts, &after, err))
            return false;
    } while (after->size);
    return db_query(&pass->db, "SELECT finish_scrub($1, $2)",
                    PARAMS(param_integer(pass->table), param_bigint(erasure->version)), NULL, err);
}

/* Before any edit, every row of every file is alive, and so this walk finds the dead ones too. */
static bool scrub(struct pass *pass, const struct erasure *erasure, struct error *err)
{
    const struct snapshot all = {pass->head.version, .is_head = true,
                                 .next_ordinal = erasure->end_ordinal, .files = pass->head.files,
                                 .inline_bytes = INT64_MAX};
    const struct predicate *rows = &erasure->rows;
    const struct walk_spec spec = {
        pass->backend, pass->table, walk_origin(&all),  all, {erasure->schema->root}, rows,
        rows,          rows,        .needs_proof = true};
    struct error unreadable = {0};
    const struct position at = {
        erasure, walk_new(pass->arena, &spec, (struct scan_cursor){.slot = erasure->slot}),
        .unreadable = &unreadable};

    while (!walk_is_done(at.walk) && !pass_is_over(pass))
        if (!pass_run(pass, scrub_batch, &at, err))
            return false;
    if (unreadable.code) {
        *err = unreadable;
        return false;
    }
    return !walk_is_done(at.walk) || finish(pass, erasure, err);
}

static bool read_erasure(struct pass *pass, struct row *row, struct erasure *erasure,
                         struct error *err)
{
    json_t *filters;
    size_t size;

    erasure->version = row_bigint(row);
    erasure->slot = row_bigint(row);
    erasure->end_ordinal = row_bigint(row);
    if (!catalog_schema(pass->backend->catalog, &pass->db, pass->table, row_integer(row),
                        pass->arena, &erasure->schema, err) ||
        !json_parse_first(pass->arena, row_bytea(row), 1, &filters, &size, err))
        return false;

    size_t count = json_array_size(filters);
    struct predicate *terms = ARENA_ARRAY(pass->arena, struct predicate, count);
    for (size_t i = 0; i < count; i++) {
        terms[i] = PREDICATE_TRUE;
        if (!predicate_narrow(pass->arena, erasure->schema->root, json_array_get(filters, i), false,
                              &terms[i], err))
            return fail(err, ERR_INTERNAL, "the filter of an erasure cannot be read");
    }
    erasure->rows = predicate_join(pass->arena, PREDICATE_ANY, terms, count);
    return true;
}

/* Only those that the head knows of: the rows of a later one would look alive. */
bool scrub_table(struct pass *pass, struct error *err)
{
    struct erasure erasure;
    struct row rows;

    if (!db_query(&pass->db,
                  "SELECT version, slot, end_ordinal, schema_version, filters FROM erasures"
                  " WHERE table_id = $1 AND version <= $2 AND filters IS NOT NULL ORDER BY version",
                  PARAMS(param_integer(pass->table), param_bigint(pass->head.version)), &rows, err))
        return false;
    while (row_next(&rows) && !pass_is_over(pass))
        if (!read_erasure(pass, &rows, &erasure, err) || !scrub(pass, &erasure, err))
            return false;
    return true;
}
