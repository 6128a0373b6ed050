/* Blanks the rows of an erasure in every file that is kept, as sql/functions/erasures.sql
 * describes. */
#include "maintain/pass.h"

#include <string.h>

#include "base/files.h"
#include "expr/predicate_bind.h"
#include "ingest/produce.h"
#include "metadata/erasures.h"
#include "metadata/files.h"
#include "metadata/live_rows.h"
#include "metadata/schemas.h"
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
    int32_t schema_version;

    if (!meta_schema_at(&pass->db, pass->lineage, file->added, &schema_version, err) ||
        !catalog_schema(pass->backend->catalog, &pass->db, pass->lineage, schema_version,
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
    struct ordinals ordinals = {0};
    struct buf content = {.arena = pass->arena};
    struct bytes *contents;

    ordinals_add(pass->arena, &ordinals, kept->file.ordinal);
    if (!meta_read_contents(&pass->db, pass->arena, pass->lineage, ordinals, &contents, err))
        return false;

    struct bytes lines = *contents, line;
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
                                 : produce_file(pass_workspace(pass), order, &PREDICATE_TRUE,
                                                pass->arena, copy, err)) &&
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
           meta_scrub_file(&pass->db, pass->lineage, erasure, file, is_kept ? &copy : NULL,
                           buf_bytes(&erased), err);
}

/* A row that is alive came after the erasure, in its own commit, and stays. */
static bool erase_found(struct pass *pass, int64_t erasure, const struct file_slice *whole,
                        struct row_set found, const struct input *staged, struct error *err)
{
    struct ordinals ordinals = {0};
    struct file_slice kept = *whole, *live = NULL;
    size_t count;

    ordinals_add(pass->arena, &ordinals, whole->file.ordinal);
    if (!meta_read_slices(&pass->db, pass->arena, pass->lineage, LIVE_AFTER(pass->head.edits),
                          ordinals, &live, &count, err))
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

    if (!scan_task_stage(pass_workspace(pass), pass->lineage, at->task, &staged, err) ||
        !rows_select(pass->worker, pass->arena, &staged, &at->erasure->rows, NULL, &selection, err))
        return false;

    /* So that the next erasure need not read it. */
    if (!whole->file.is_measured &&
        !scan_task_measure(pass_workspace(pass), pass->lineage, at->task, &staged, NULL, err))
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
        scan_task_report(&pass->db, pass->lineage, at.task, &cause);
        if (!scan_task_is_at_fault(cause.code))
            return scan_task_blame(at.task, &cause, err);
        if (!at.unreadable->code)
            scan_task_blame(at.task, &cause, at.unreadable);
    }
    return walk_is_done(at.walk) || at.unreadable->code ||
           meta_save_scrub(&pass->db, pass->lineage, at.erasure->version,
                           walk_position(at.walk).task_number, err);
}

/* Those whose files have expired go too: they may be the last to have the rows. */
static bool drop_extracts(struct pass *pass, const void *argument, struct error *err)
{
    struct buf *after = *(struct buf *const *)argument;
    struct position_list sources;
    struct extract *extracts;
    struct digest *doomed = NULL;
    size_t count, doomed_count = 0;
    bool is_intact;

    if (!meta_list_extracts(&pass->db, pass->arena, pass->lineage, buf_bytes(after),
                            EXTRACTS_AT_ONCE, &extracts, &count, err))
        return false;
    for (const struct extract *extract = extracts; extract < extracts + count; extract++) {
        if (!extract_sources(pass->arena, extract->sources, &sources, err) ||
            !position_list_is_intact(&pass->db, pass->arena, pass->lineage, sources, &is_intact,
                                     err))
            return false;
        if (!is_intact)
            *ARENA_PUSH(pass->arena, doomed, doomed_count) = extract->key;
    }
    after->size = 0;
    if (count > 0)
        buf_add(after, BYTES_OF(extracts[count - 1].key));
    return meta_remove_extracts(&pass->db, doomed, doomed_count, err);
}

static bool finish(struct pass *pass, const struct erasure *erasure, struct error *err)
{
    struct buf *after = &(struct buf){.arena = pass->arena};

    do {
        if (!pass_run(pass, drop_extracts, &after, err))
            return false;
    } while (after->size);
    return meta_finish_scrub(&pass->db, pass->lineage, erasure->version, err);
}

/* Before any edit, every row of every file is alive, and so this walk finds the dead ones too. */
static bool scrub(struct pass *pass, const struct erasure *erasure, struct error *err)
{
    const struct snapshot all = {pass->head.version, .is_head = true,
                                 .next_ordinal = erasure->end_ordinal, .files = pass->head.files,
                                 .inline_bytes = INT64_MAX};
    const struct predicate *rows = &erasure->rows;
    const struct walk_spec spec = {.backend = pass->backend,
                                   .lineage = pass->lineage,
                                   .from = walk_origin(&all),
                                   .to = all,
                                   .schemas = {erasure->schema->root},
                                   .wanted = rows,
                                   .needs_proof = true};
    struct error unreadable = {0};
    const struct position at = {
        erasure, walk_new(pass->arena, &spec, (struct scan_cursor){.task_number = erasure->slot}),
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

static bool read_erasure(struct pass *pass, const struct stored_erasure *stored,
                         struct erasure *erasure, struct error *err)
{
    json_t *filters;
    size_t size;

    erasure->version = stored->version;
    erasure->slot = stored->slot;
    erasure->end_ordinal = stored->end_ordinal;
    if (!catalog_schema(pass->backend->catalog, &pass->db, pass->lineage, stored->schema_version,
                        pass->arena, &erasure->schema, err) ||
        !json_parse_first(pass->arena, bytes_of_text(stored->filters), 1, &filters, &size, err))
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
    struct stored_erasure *stored;
    size_t count;

    if (!meta_list_unscrubbed(&pass->db, pass->arena, pass->lineage, pass->head.version, &stored,
                              &count, err))
        return false;
    for (size_t i = 0; i < count && !pass_is_over(pass); i++)
        if (!read_erasure(pass, &stored[i], &erasure, err) || !scrub(pass, &erasure, err))
            return false;
    return true;
}
