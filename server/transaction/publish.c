/* Writes a transaction to the database, through sql/006_edits.sql. */
#include "transaction/operations.h"

#include <stdlib.h>

static int compare_ids(const void *a, const void *b)
{
    const struct working_table *const *left = a, *const *right = b;

    return (*left)->table.id - (*right)->table.id;
}

static bool claim_name(struct db *db, const struct working_table *w, struct error *err)
{
    return !w->is_undropped ||
           db_query(db, "SELECT claim_table_name($1, $2, $3, $4)",
                    PARAMS(param_integer(w->table.namespace_id), param_text(w->name.table.text),
                           param_text(w->name.table.key), param_integer(w->table.id)),
                    NULL, err);
}

static bool lock_and_verify(const struct transaction *tx, struct error *err)
{
    struct db *db = &tx->caller->db;
    struct param_array ids = param_array_new(db->arena, SQL_INTEGER),
                       stamps = param_array_new(db->arena, SQL_BIGINT),
                       exclusive = param_array_new(db->arena, SQL_BOOLEAN),
                       edits = param_array_new(db->arena, SQL_BIGINT);
    struct lease_id lease = tx->lease ? *tx->lease : (struct lease_id){0};

    for (size_t i = 0; i < tx->count; i++) {
        const struct working_table *w = tx->tables[i];

        if (!claim_name(db, w, err))
            return false;
        param_array_add(&ids, param_integer(w->table.id));
        param_array_add(&stamps, param_bigint(w->table.stamp));
        param_array_add(&exclusive, param_boolean(w->is_exclusive));
        param_array_add(&edits, param_if(w->is_edit, param_bigint(w->base.edits)));
    }
    return db_query(db, "SELECT begin_edit($1, $2, $3, $4, $5, $6, $7)",
                    PARAMS(param_integer(tx->caller->principal->id),
                           param_if(tx->lease != NULL, param_bytea(BYTES_OF(lease))),
                           param_boolean(tx->lease_is_clients), param_array(&ids),
                           param_array(&stamps), param_array(&exclusive), param_array(&edits)),
                    NULL, err);
}

/* What an edit does to a table's totals, beyond adding its own files whole. */
struct edit_record {
    struct param_array ordinals, lives, row_sets, births;
    int64_t added, deleted;
    bool revives;
};

static void add_touch(struct arena *arena, struct edit_record *record,
                      const struct touched_file *touch, bool is_own)
{
    int64_t kept = row_set_and(arena, touch->before, touch->after).count;
    int64_t gone = touch->before.count - kept, revived = touch->after.count - kept;
    int born = (touch->after.count > 0) - (touch->before.count > 0);
    struct buf stored = {.arena = arena};

    if (gone == 0 && revived == 0)
        return;
    record->added += is_own ? -gone : revived;
    record->deleted += is_own ? 0 : gone;
    record->revives |= revived > 0;
    row_set_write(&stored, touch->after);
    param_array_add(&record->ordinals, param_bigint(touch->ordinal));
    param_array_add(&record->lives, param_integer((int32_t)touch->after.count));
    param_array_add(&record->row_sets, param_bytea(buf_bytes(&stored)));
    param_array_add(&record->births, param_integer(born));
}

static bool record_edit(struct db *db, const struct working_table *w, struct error *err)
{
    struct edit_record record = {
        param_array_new(db->arena, SQL_BIGINT), param_array_new(db->arena, SQL_INTEGER),
        param_array_new(db->arena, SQL_BYTEA), param_array_new(db->arena, SQL_INTEGER)};
    struct arena *scratch = arena_child(db->arena);

    for (size_t i = 0; i < w->touch_count; i++) {
        add_touch(scratch, &record, w->touches[i], w->touches[i]->ordinal >= w->base.next_ordinal);
        arena_reset(scratch);
    }
    return db_query(db, "SELECT record_edit($1, $2, $3, $4, $5, $6, $7, $8, $9)",
                    PARAMS(param_integer(w->table.id), param_bigint(w->base.next_ordinal),
                           param_boolean(record.revives), param_array(&record.ordinals),
                           param_array(&record.lives), param_array(&record.row_sets),
                           param_array(&record.births), param_bigint(record.added),
                           param_bigint(record.deleted)),
                    NULL, err);
}

static bool record_removals(struct db *db, struct working_table *w, struct error *err)
{
    struct param table = param_integer(w->table.id);

    return (!w->removed_files.count ||
            db_query(
                db,
                "SELECT remove_files($1, $2, NULL) FROM pg_advisory_xact_lock(history_locks(), $1)",
                PARAMS(table, param_array(&w->removed_files)), NULL, err)) &&
           (!w->erasures || db_query(db, "SELECT record_erasure($1, $2)",
                                     PARAMS(table, param_json(db->arena, w->erasures)), NULL, err));
}

static bool same_options(struct table_options a, struct table_options b)
{
    return a.verify_rows == b.verify_rows && a.inline_limit == b.inline_limit &&
           a.file_size == b.file_size && a.retention == b.retention;
}

static bool record_definition(struct db *db, const struct working_table *w, int64_t version,
                              struct error *err)
{
    const struct table *table = &w->table, *was = w->opened;
    json_t *definition = table->schema == was->schema
                             ? NULL
                             : json_keep(db->arena, schema_definition(db->arena, table->schema));

    if (w->is_undropped &&
        !db_query(db, "SELECT record_undrop($1, $2, $3, $4)",
                  PARAMS(param_integer(table->id), param_integer(table->namespace_id),
                         param_text(w->name.table.text), param_text(w->name.table.key)),
                  NULL, err))
        return false;
    if (!definition && !w->is_undropped && same_options(table->options, was->options))
        return true;
    return db_query(
        db, "SELECT record_definition($1, $2, $3, $4, $5, $6, $7, $8)",
        PARAMS(param_integer(table->id), param_bigint(version), param_json(db->arena, definition),
               param_integer(table->schema->last_column_id),
               param_boolean(table->options.verify_rows), param_bigint(table->options.inline_limit),
               param_bigint(table->options.retention), param_bigint(table->options.file_size)),
        NULL, err);
}

static bool record_tag(struct db *db, int32_t table, const struct tag_change *tag, int64_t version,
                       struct error *err)
{
    struct param name = param_text(tag->name.text), key = param_text(tag->name.key);

    if (tag->removes)
        return db_query(db, "SELECT drop_tag($1, $2, $3)", PARAMS(param_integer(table), name, key),
                        NULL, err);
    return db_query(db, "SELECT put_tag($1, $2, $3, $4, $5)",
                    PARAMS(param_integer(table), name, key,
                           param_bigint(tag->version ? tag->version : version),
                           param_boolean(tag->replaces)),
                    NULL, err);
}

static bool amend(struct db *db, struct working_table *w, int64_t version, struct error *err)
{
    for (size_t i = 0; i < w->tag_count; i++)
        if (!record_tag(db, w->table.id, &w->tags[i], version, err))
            return false;
    return (!w->is_edit || record_edit(db, w, err)) && record_removals(db, w, err) &&
           record_definition(db, w, version, err) &&
           db_query(db, "UPDATE commits SET operation = $3 WHERE table_id = $1 AND version = $2",
                    PARAMS(param_integer(w->table.id), param_bigint(version),
                           param_text(buf_string(&w->operations))),
                    NULL, err);
}

static bool write_transaction(struct transaction *tx, struct error *err)
{
    struct commit *commit = &tx->draft->commit;
    struct db *db = &tx->caller->db;
    bool was_held;

    tx->holds_locks = true;
    qsort(tx->tables, tx->count, sizeof(struct working_table *), compare_ids);
    if (!db_begin(db, err) || !lock_and_verify(tx, err) || !recheck_requirements(tx, err) ||
        !batch_write(db, &commit, 1, true, err) || !draft_result(tx->draft, err))
        return false;
    for (size_t i = 0; i < tx->count; i++)
        if (tx->tables[i]->is_exclusive && !amend(db, tx->tables[i], commit->version, err))
            return false;
    return (!tx->unlocks || lease_release(tx->caller, *tx->lease, &was_held, err)) &&
           activity_check_commit(activity_current(), commit->key.is_set, err) && db_commit(db, err);
}

bool transaction_publish(struct transaction *tx, struct error *err)
{
    if (!transaction_settle(tx, err))
        return false;
    if (write_transaction(tx, err))
        return true;
    if (err->code == ERR_STALE) /* it was true when it was read, so another has come between */
        err->code = ERR_LOST_RACE;
    return false;
}
