#include "commit/draft.h"

#include "commit/define.h"
#include "commit/inspect.h"
#include "objects/upload.h"

struct draft {
    const struct writer *writer;
    struct caller *caller;
    struct latch *latch;
    struct commit commit;
    int64_t rows;
    json_t *upload_ids; /* as a set */
    struct inspection **scans;
    size_t scan_count;
    struct table_spec *creation;
};

struct draft *draft_new(const struct writer *writer, struct caller *caller, struct latch *latch)
{
    struct draft *draft = ARENA_NEW(caller->arena, struct draft);

    *draft = (struct draft){writer, caller, latch, {.principal = caller->principal->id}};
    return draft;
}

static bool add_file(struct draft *draft, const struct table *table, struct new_file *file,
                     struct error *err)
{
    struct commit *commit = &draft->commit;
    struct change *change = NULL;

    for (size_t i = 0; i < commit->count && !change; i++)
        if (commit->changes[i].table->id == table->id)
            change = &commit->changes[i];
    if (!change) {
        change = ARENA_PUSH(draft->caller->arena, commit->changes, commit->count);
        change->table = table;
    }
    if (change->table->stamp != table->stamp)
        return fail(err, ERR_STALE, "the table keeps changing; try again");
    if (commit->count > COMMIT_MAX_TABLES || ++commit->file_count > COMMIT_MAX_FILES)
        return fail(err, ERR_TOO_LARGE, "a commit has at most %d tables and %d files",
                    COMMIT_MAX_TABLES, COMMIT_MAX_FILES);
    *ARENA_PUSH(draft->caller->arena, change->files, change->count) = file;
    draft->rows += file->rows;
    return true;
}

static struct inspection *begin_inspection(const struct draft *draft, const char *label)
{
    struct arena *arena = arena_child(draft->caller->arena);
    struct inspection *inspection = ARENA_NEW(arena, struct inspection);

    inspection->arena = arena;
    inspection->store = draft->writer->store;
    inspection->file = ARENA_NEW(draft->caller->arena, struct new_file);
    inspection->label = label;
    return inspection;
}

static bool check_fit(struct draft *draft, struct inspection *inspection, const struct table *table,
                      const struct schema *schema, struct error *err)
{
    if (!inspect_fit(inspection, draft->caller, table, schema, err))
        return false;
    /* A scan costs too much to spend on a caller that may have been revoked, or on a replay. */
    if (inspection->needs_scan && draft->caller->optimistic)
        return fail(err, ERR_STALE, "a scan needs fresh access");
    return add_file(draft, table, inspection->file, err);
}

static void end_inspection(struct draft *draft, struct inspection *inspection)
{
    if (inspection->needs_scan) {
        *ARENA_PUSH(draft->caller->arena, draft->scans, draft->scan_count) = inspection;
        inspect_rows(inspection, draft->writer->workers, draft->latch);
    } else {
        arena_reset(inspection->arena); /* a commit of many files holds one footer at a time */
    }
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

bool draft_add_upload(struct draft *draft, const struct table *table, const char *id,
                      const char *label, struct error *err)
{
    struct inspection *inspection = begin_inspection(draft, label);
    struct caller *caller = draft->caller;
    const struct schema *schema;
    struct upload upload;

    if (!upload_open(inspection->arena, draft->writer->seal_key, caller->principal->id, table->id,
                     id, &upload, err))
        return fail_within(err, "%s", label);
    inspection->file->key = upload.key;
    if (!claim_id(draft, id, err) ||
        (upload.parts && !store_join(draft->writer->store, upload.key, upload.parts, err)) ||
        !inspect_object(inspection, err) ||
        !catalog_schema(caller->catalog, &caller->db, table->id, upload.schema_version,
                        caller->arena, &schema, err) ||
        !check_fit(draft, inspection, table, schema, err))
        return fail_within(err, "%s", label);
    end_inspection(draft, inspection);
    return true;
}

/* The body is stored only once its footer has passed. */
static bool store_body(struct draft *draft, struct inspection *inspection,
                       const struct table *table, struct bytes parquet, struct error *err)
{
    struct object_key *key = &inspection->file->key;

    if (!check_fit(draft, inspection, table, table->schema, err) ||
        !key_stock_take(draft->writer->keys, &draft->caller->db, key, err) ||
        !store_put(draft->writer->store, *key, 0, parquet, err))
        return false;
    end_inspection(draft, inspection);
    return true;
}

bool draft_add_body(struct draft *draft, const struct table *table, struct bytes parquet,
                    struct error *err)
{
    struct inspection *inspection = begin_inspection(draft, NULL);

    return inspect_body(inspection, parquet, err) &&
           store_body(draft, inspection, table, parquet, err);
}

bool draft_add_first_body(struct draft *draft, const struct table_name *name, struct bytes parquet,
                          struct error *err)
{
    struct arena *arena = draft->caller->arena;
    struct inspection *inspection = begin_inspection(draft, NULL);
    struct table_spec *spec = draft->creation = ARENA_NEW(arena, struct table_spec);
    struct table *unborn = ARENA_NEW(arena, struct table);
    const struct column *columns;
    struct space space;

    spec->name = *name;
    unborn->schema = &spec->schema;
    return access_open_namespace(draft->caller, name->space, PRIVILEGE_CREATE | PRIVILEGE_APPEND,
                                 &space, err) &&
           inspect_body(inspection, parquet, err) &&
           mapping_infer_schema(arena, &inspection->footer, &columns, err) &&
           schema_define(arena, columns, NULL, &spec->schema, err) &&
           store_body(draft, inspection, unborn, parquet, err);
}

int64_t draft_rows(const struct draft *draft)
{
    return draft->rows;
}

/* In a transaction of its own, so that the table and its first file appear together. */
static bool commit_with_creation(struct draft *draft, struct error *err)
{
    struct caller *caller = draft->caller;
    struct commit *commit = &draft->commit;
    int64_t version;

    if (!db_begin(&caller->db, err))
        return false;
    if (!define_table(caller, draft->creation, &commit->changes->table, err)) {
        if (err->code == ERR_ALREADY_EXISTS)
            err->code = ERR_STALE; /* another writer made it first: append to that one */
        return false;
    }
    return privileges_require(commit->changes->table->privileges, PRIVILEGE_APPEND, "the table",
                              err) &&
           batch_write(&caller->db, &commit, 1, true, err) && draft_result(draft, &version, err) &&
           db_commit(&caller->db, err);
}

bool draft_submit(struct draft *draft, const struct idempotency *key, const json_t *reply,
                  struct error *err)
{
    for (size_t i = 0; i < draft->scan_count; i++) {
        const struct inspection *scan = draft->scans[i];

        if (scan->job.error.code) {
            *err = scan->job.error;
            return scan->label ? fail_within(err, "%s", scan->label) : false;
        }
    }
    draft->commit.key = *key;
    draft->commit.reply = reply;
    if (draft->creation)
        return commit_with_creation(draft, err);
    committer_submit(draft->writer->committer, &draft->commit, draft->latch);
    return true;
}

bool draft_result(const struct draft *draft, int64_t *version, struct error *err)
{
    *version = draft->commit.version;
    if (draft->commit.error.code)
        *err = draft->commit.error;
    return draft->commit.error.code == ERR_NONE;
}
