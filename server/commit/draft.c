#include "commit/draft.h"

#include "catalog/options.h"
#include "commit/create.h"
#include "commit/units.h"
#include "ingest/inspect.h"
#include "ingest/read_ahead.h"
#include "metadata/objects.h"
#include "parquet/bind.h"

/* Larger JSON appends become Parquet at once. */
#define INLINE_MAX_BYTES (256 * (int64_t)KIB)

struct draft *draft_new(const struct writer *writer, struct caller *caller, struct latch *latch)
{
    struct draft *draft = ARENA_NEW(caller->arena, struct draft);

    *draft = (struct draft){writer, caller, latch, {.principal = caller->principal->id}};
    draft->read_ahead = read_ahead_new(caller->arena, writer->backend->store);
    return draft;
}

bool draft_change(struct draft *draft, const struct table *table, struct change **change,
                  struct error *err)
{
    struct commit *commit = &draft->commit;

    for (size_t i = 0; i < commit->count; i++) {
        *change = &commit->changes[i];
        if ((*change)->table->id == table->id)
            return (*change)->table->stamp == table->stamp ||
                   fail(err, ERR_STALE, "the table keeps changing; try again");
    }
    if (commit->count == COMMIT_MAX_TABLES)
        return fail(err, ERR_TOO_LARGE, "a commit has at most %d tables", COMMIT_MAX_TABLES);
    *change = ARENA_PUSH(draft->caller->arena, commit->changes, commit->count);
    (*change)->table = table;
    return true;
}

bool draft_add_file(struct draft *draft, const struct table *table, struct file *file,
                    struct error *err)
{
    struct change *change;

    if (!draft_change(draft, table, &change, err))
        return false;
    if (file->rows == 0)
        return true;
    *ARENA_PUSH(draft->caller->arena, change->files, change->count) = file;
    draft->commit.file_count++;
    draft->rows += file->rows;
    return true;
}

static bool begin_inspection(const struct draft *draft, const char *label,
                             struct inspection **inspection, struct error *err)
{
    struct arena *arena = arena_child(draft->caller->arena);

    if (draft->context)
        label = label ? arena_printf(arena, "%s: %s", draft->context, label) : draft->context;
    *inspection = ARENA_NEW(arena, struct inspection);
    **inspection = (struct inspection){.arena = arena,
                                       draft->writer->backend,
                                       ARENA_NEW(draft->caller->arena, struct file),
                                       .label = label};
    return draft->commit.file_count < COMMIT_MAX_FILES ||
           fail(err, ERR_TOO_LARGE, "a commit has at most %d files", COMMIT_MAX_FILES);
}

/* A scan costs too much to spend on a caller that may have been revoked, or on a replay. */
static bool check_may_scan(const struct draft *draft, const struct inspection *inspection,
                           struct error *err)
{
    return !inspection->needs_scan || !draft->caller->optimistic ||
           fail(err, ERR_UNCONFIRMED, "a scan needs fresh access");
}

static bool check_units(struct draft *draft, const struct inspection *inspection,
                        const struct table *table, struct error *err)
{
    struct change *change;

    return draft_change(draft, table, &change, err) &&
           units_admit(draft->caller, change, inspection, err);
}

static bool end_inspection(struct draft *draft, struct inspection *inspection,
                           const struct table *table, struct error *err)
{
    if (!check_may_scan(draft, inspection, err) ||
        !draft_add_file(draft, table, inspection->file, err))
        return false;
    if (inspection->needs_scan) {
        *ARENA_PUSH(draft->caller->arena, draft->scans, draft->scan_count) = inspection;
        inspect_rows(inspection, draft->caller->principal->id, draft->latch);
    } else {
        arena_reset(inspection->arena); /* a commit of many files holds one footer at a time */
    }
    return true;
}

static bool claim_id(struct draft *draft, const char *id, struct error *err)
{
    if (!draft->upload_ids)
        draft->upload_ids = json_keep(draft->caller->arena, json_object());
    if (json_object_get(draft->upload_ids, id))
        return fail(err, ERR_INVALID_REQUEST, "this upload is in the commit twice");
    json_object_set(draft->upload_ids, id, json_true());
    return true;
}

/* A file may have been written for a column that came after its upload was reserved. */
static bool fit_upload(struct draft *draft, struct inspection *inspection,
                       const struct table *table, int32_t reserved_under, struct error *err)
{
    struct caller *caller = draft->caller;
    const struct schema *schema;

    if (reserved_under != table->schema->version) {
        if (catalog_schema(caller->catalog, &caller->db, table->lineage, reserved_under,
                           caller->arena, &schema, err) &&
            inspect_fit(inspection, caller, table, schema, err))
            return true;
        if (err->code != ERR_SCHEMA_MISMATCH || !inspect_object(inspection, err))
            return false;
    }
    return inspect_fit(inspection, caller, table, table->schema, err);
}

/* An object that is missing may have been written, and collected since. */
static bool read_upload(struct draft *draft, struct inspection *inspection,
                        const struct upload *upload, struct error *err)
{
    size_t gone;

    inspection->file->key = upload->key;
    if (read_ahead_take(draft->read_ahead, upload, inspection->arena, &inspection->tail,
                        &inspection->file->size, err))
        return inspect_object(inspection, err);
    if (err->code == ERR_NOT_FOUND)
        error_set(err, ERR_UPLOAD_INCOMPLETE, "nothing has been PUT to this upload's URL");

    const struct error cause = *err;
    if (cause.code == ERR_UPLOAD_INCOMPLETE &&
        meta_check_pending(&draft->caller->db, &upload->key, 1, &gone, err))
        *err = cause;
    return false;
}

void draft_expect_upload(struct draft *draft, const struct table *table, const char *id)
{
    const struct caller *caller = draft->caller;
    struct upload upload;
    struct error later;

    if (upload_open(caller->arena, &caller->secrets.seal, caller->principal->id, table->id, id,
                    &upload, &later))
        read_ahead_expect(draft->read_ahead, &upload);
}

bool draft_add_upload(struct draft *draft, const struct table *table, const struct schema *schema,
                      const char *id, const char *label, struct error *err)
{
    struct inspection *inspection;
    struct upload upload;

    if (!begin_inspection(draft, label, &inspection, err) ||
        !upload_open(inspection->arena, &draft->caller->secrets.seal, draft->caller->principal->id,
                     table->id, id, &upload, err))
        return fail_within(err, "%s", label);
    if (!claim_id(draft, id, err) || !read_upload(draft, inspection, &upload, err) ||
        !(schema ? inspect_fit(inspection, draft->caller, table, schema, err)
                 : fit_upload(draft, inspection, table, upload.schema_version, err)) ||
        !check_units(draft, inspection, table, err))
        return fail_within(err, "%s", label);
    return end_inspection(draft, inspection, table, err);
}

/* The body is stored only once its footer has passed. */
static bool store_body(struct draft *draft, struct inspection *inspection,
                       const struct table *table, const struct schema *schema, struct bytes parquet,
                       struct error *err)
{
    const struct backend *backend = inspection->backend;
    struct object_key *key = &inspection->file->key;

    return inspect_fit(inspection, draft->caller, table, schema, err) &&
           check_units(draft, inspection, table, err) && check_may_scan(draft, inspection, err) &&
           key_stock_take(backend->keys, &draft->caller->db, key, err) &&
           store_put(backend->store, *key, parquet, err) &&
           end_inspection(draft, inspection, table, err);
}

bool draft_add_body(struct draft *draft, const struct table *table, const struct schema *schema,
                    struct bytes parquet, struct error *err)
{
    struct inspection *inspection;

    return begin_inspection(draft, NULL, &inspection, err) &&
           inspect_body(inspection, parquet, err) &&
           store_body(draft, inspection, table, schema ? schema : table->schema, parquet, err);
}

bool draft_add_rows(struct draft *draft, const struct table *table, const struct schema *schema,
                    const struct json_rows *rows, struct error *err)
{
    struct inspection *inspection;
    struct change *change;

    if (!begin_inspection(draft, NULL, &inspection, err) ||
        !inspect_json(inspection, draft->caller, table, schema ? schema : table->schema, rows,
                      err) ||
        !draft_change(draft, table, &change, err))
        return false;

    const struct file *file = inspection->file;
    int64_t room = file->rows ? file->size + (int64_t)file->stats.size + INLINE_OVERHEAD : 0;
    if (room && (file->size > INLINE_MAX_BYTES ||
                 table->inline_bytes + change->inline_bytes + room > table->options.inline_limit))
        inspection->needs_scan = inspection->needs_parquet = true;
    else
        change->inline_bytes += room;
    return end_inspection(draft, inspection, table, err);
}

bool draft_add_first_body(struct draft *draft, const struct table_name *name, struct bytes parquet,
                          const struct table **table, struct error *err)
{
    struct arena *arena = draft->caller->arena;
    struct table_spec *spec = draft->creation = ARENA_NEW(arena, struct table_spec);
    struct table *unborn = ARENA_NEW(arena, struct table);
    struct inspection *inspection;
    const struct column *columns;
    struct namespace_info space;

    *spec = (struct table_spec){*name, .options = default_table_options};
    unborn->schema = &spec->schema;
    *table = unborn;
    return access_open_namespace(draft->caller, name->space, PRIVILEGE_CREATE | PRIVILEGE_APPEND,
                                 &space, err) &&
           begin_inspection(draft, NULL, &inspection, err) &&
           inspect_body(inspection, parquet, err) &&
           mapping_infer_schema(arena, &inspection->footer, &columns, err) &&
           schema_define(arena, columns, NULL, &spec->schema, err) &&
           store_body(draft, inspection, unborn, unborn->schema, parquet, err);
}

/* In a transaction of its own, so that the table and its first file appear together. */
static bool commit_with_creation(struct draft *draft, struct error *err)
{
    struct caller *caller = draft->caller;
    struct commit *commit = &draft->commit;

    if (!db_begin(&caller->db, err))
        return false;
    if (!define_table(caller, draft->creation, &commit->changes->table, err)) {
        if (err->code == ERR_ALREADY_EXISTS)
            err->code = ERR_STALE; /* another writer made it first: append to that one */
        return false;
    }
    return privileges_require(commit->changes->table->privileges, PRIVILEGE_APPEND, "the table",
                              err) &&
           batch_write(&caller->db, caller->arena, &commit, 1, true, err) &&
           draft_result(draft, err) && db_commit(&caller->db, err);
}

bool draft_check(struct draft *draft, struct error *err)
{
    for (size_t i = 0; i < draft->scan_count; i++) {
        const struct inspection *scan = draft->scans[i];

        if (scan->job.error.code) {
            *err = scan->job.error;
            return scan->label ? fail_within(err, "%s", scan->label) : false;
        }
    }
    draft->scan_count = 0;
    return true;
}

bool draft_submit(struct draft *draft, struct error *err)
{
    if (!draft_check(draft, err))
        return false;
    if (draft->creation)
        return commit_with_creation(draft, err);
    committer_submit(draft->writer->committer, &draft->commit, draft->latch);
    return true;
}

bool draft_result(const struct draft *draft, struct error *err)
{
    if (draft->commit.error.code)
        *err = draft->commit.error;
    return draft->commit.error.code == ERR_NONE;
}
