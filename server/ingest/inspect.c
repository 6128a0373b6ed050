#include "ingest/inspect.h"

#include <ctype.h>
#include <inttypes.h>

#include "access/masks.h"
#include "access/policies.h"
#include "ingest/produce.h"
#include "objects/footer.h"
#include "parquet/bind.h"
#include "rows/check.h"
#include "rows/scratch.h"
#include "rows/stage.h"
#include "stats/stats.h"
#include "stats/verdict.h"

/* Parquet has control characters among its first bytes, even once curl has wrapped it in a form. */
static bool is_text(struct bytes body)
{
    for (size_t i = 0; i < MIN(body.size, KIB); i++)
        if (iscntrl(body.data[i]) && !isspace(body.data[i]))
            return false;
    return body.size > 0 && !bytes_start_with(body, "PAR1");
}

bool inspect_body(struct inspection *inspection, struct bytes body, struct error *err)
{
    int64_t size = inspection->file->size = (int64_t)body.size;
    size_t needed;

    if (is_text(body))
        return fail(
            err, ERR_INVALID_JSON,
            "the body is text, but not JSON rows, which begin with { or [; send rows as JSON"
            " objects, or convert CSV and the like to Parquet");
    if (footer_size(body, size, &needed, err))
        return footer_read(inspection->arena, body, size, &inspection->footer, err);
    if (err->code == ERR_INVALID_PARQUET) /* curl's -d mangles a file, and -F wraps it in a form */
        error_prefix(err, "the body (with curl, use --data-binary @FILE)");
    return false;
}

bool inspect_object(struct inspection *inspection, struct error *err)
{
    struct file *file = inspection->file;
    struct bytes *tail = &inspection->tail;

    if (tail->size || object_read_tail(inspection->backend->store, inspection->arena, file->key,
                                       tail, &file->size, err))
        return footer_read(inspection->arena, *tail, file->size, &inspection->footer, err);
    if (err->code == ERR_NOT_FOUND)
        error_set(err, ERR_UPLOAD_INCOMPLETE, "nothing has been PUT to this upload's URL");
    return false;
}

static const struct field *mapping_of(const struct inspection *inspection, struct arena *arena)
{
    return inspection->file->is_inline ? mapping_of_inline(arena, inspection->written_in)
                                       : inspection->footer.root;
}

static bool finish_binding(struct inspection *inspection, struct caller *caller,
                           const struct table *table, const struct schema *schema,
                           struct error *err)
{
    inspection->written_in = schema->root;
    inspection->current = table->schema->root;

    const struct column *lacking =
        schema == table->schema
            ? NULL
            : mapping_lacks(mapping_of(inspection, inspection->arena), inspection->current);
    if (lacking && table->masks)
        return fail(err, ERR_FORBIDDEN, "the table requires a column that these rows cannot have");
    if (lacking)
        return fail(err, ERR_SCHEMA_MISMATCH,
                    "the rows lack the column \"%s\", which is not nullable",
                    column_path(inspection->arena, lacking));
    return policies_admit(caller, table, ROWS_TO_WRITE, &inspection->allowed, err);
}

bool inspect_fit(struct inspection *inspection, struct caller *caller, const struct table *table,
                 const struct schema *schema, struct error *err)
{
    struct footer *footer = &inspection->footer;
    struct file *file = inspection->file;

    if (footer->rows > FILE_MAX_ROWS)
        return fail(err, ERR_UNSUPPORTED_PARQUET, "a file holds at most %" PRId64 " rows",
                    FILE_MAX_ROWS);
    if (!masks_apply(caller, table, schema, &schema, err) ||
        !mapping_bind(inspection->arena, footer, schema->root, &inspection->needs_scan, err))
        return false;
    if (footer->rows == 0)
        return true; /* it is left out of the commit */
    inspection->needs_scan |= table->options.verify_rows || table->rules;
    file->rows = footer->rows;
    file->stats =
        bytes_copy(caller->arena, stats_from_footer(inspection->arena, footer, schema->root));
    return finish_binding(inspection, caller, table, schema, err) &&
           catalog_intern_mapping(caller->catalog, &caller->db, inspection->arena, footer->root,
                                  &file->mapping, err);
}

bool inspect_json(struct inspection *inspection, struct caller *caller, const struct table *table,
                  const struct schema *schema, const struct json_rows *rows, struct error *err)
{
    struct file *file = inspection->file;

    if (!masks_apply(caller, table, schema, &schema, err) ||
        !json_rows_encode(caller->arena, schema->root, rows, file, err) ||
        !finish_binding(inspection, caller, table, schema, err) ||
        !catalog_inline_mapping(caller->catalog, &caller->db, inspection->arena, schema,
                                &file->mapping, err))
        return false;
    inspection->needs_scan =
        file->rows > 0 && !stats_prove(inspection->arena, &inspection->allowed, file->stats);
    return true;
}

static bool measure(struct inspection *inspection, struct worker *worker, struct arena *scratch,
                    const struct input *input, struct error *err)
{
    struct file *file = inspection->file;
    struct bytes stats;
    int64_t rows;

    if (!measure_allowed(worker, scratch, input, &inspection->allowed, &rows, &stats, err))
        return false;
    if (rows != file->rows)
        return fail(err, ERR_INVALID_PARQUET,
                    "the file does not hold the rows that its footer counts");
    file->stats = bytes_copy(inspection->arena, stats);
    file->is_measured = true;
    return true;
}

static bool has_int96(const struct field *field)
{
    for (size_t i = 0; i < field->count; i++)
        if (has_int96(&field->children[i]))
            return true;
    return field->form == FORM_INT96;
}

/* Here it is the sender's fault, not the table's. And the pages may be sound after all. */
static void explain_unreadable(const struct inspection *inspection, struct worker *worker,
                               struct arena *scratch, struct error *err)
{
    const struct input raw =
        INPUT_OF(inspection->written_in, scratch_name(scratch, "parquet"), inspection->footer.root);
    struct error cause;

    err->code = ERR_INVALID_PARQUET;
    if (has_int96(inspection->footer.root) &&
        worker_stage_raw(worker, scratch, inspection->backend->store, inspection->file->key,
                         raw.sources->file, &cause) &&
        !rows_check_int96(worker, scratch, &raw, &cause) && cause.code == ERR_SCHEMA_MISMATCH)
        *err = cause;
}

static bool scan_parquet(struct job *job, struct worker *worker, struct arena *scratch,
                         struct error *err)
{
    struct inspection *inspection = (struct inspection *)job;
    const struct source source = {scratch_name(scratch, "parquet"), inspection->footer.root};

    if (worker_stage(worker, scratch, inspection->backend->store, inspection->file->key,
                     source.file, err) &&
        rows_check(worker, scratch, &(struct input){inspection->written_in, &source, 1}, err) &&
        measure(inspection, worker, scratch, &(struct input){inspection->current, &source, 1}, err))
        return true;
    if (err->code == ERR_UNREADABLE_FILE)
        explain_unreadable(inspection, worker, scratch, err);
    return false;
}

static bool scan_inline(struct job *job, struct worker *worker, struct arena *scratch,
                        struct error *err)
{
    struct inspection *inspection = (struct inspection *)job;
    struct source source = {.mapping = mapping_of(inspection, scratch)};
    const struct input input = {inspection->current, &source, 1};
    struct db db = {inspection->backend->database};
    const struct workspace space = {inspection->backend, worker, &db, scratch};

    bool ok = scratch_give(worker, scratch, inspection->file->content, &source.file, err) &&
              (inspection->needs_parquet
                   ? produce_file(space, (struct copy_order){&input}, &inspection->allowed,
                                  inspection->arena, inspection->file, err)
                   : measure(inspection, worker, scratch, &input, err));
    db_release(&db);
    return ok;
}

void inspect_rows(struct inspection *inspection, int32_t principal, struct latch *latch)
{
    inspection->job.run = inspection->file->is_inline ? scan_inline : scan_parquet;
    inspection->job.is_for_write = true;
    inspection->job.bytes = inspection->file->size;
    worker_pool_submit(inspection->backend->workers, &inspection->job, principal, latch);
}
