/* Writes a transaction to the database, through sql/functions/edits.sql. */
#include "transaction/operations.h"

#include <stdlib.h>

#include "catalog/options.h"
#include "commit/batch.h"
#include "metadata/edits.h"
#include "metadata/erasures.h"
#include "metadata/files.h"
#include "metadata/tags.h"

static int compare_ids(const void *a, const void *b)
{
    const struct working_table *const *left = a, *const *right = b;

    return (*left)->table.lineage.id - (*right)->table.lineage.id;
}

static bool lock_and_verify(const struct transaction *tx, struct error *err)
{
    struct caller *caller = tx->caller;
    struct edit_target *targets = ARENA_ARRAY(caller->arena, struct edit_target, tx->count);

    for (size_t i = 0; i < tx->count; i++) {
        const struct working_table *w = tx->tables[i];

        if (w->is_undropped && !meta_claim_name(&caller->db, &w->table, w->name.table, err))
            return false;
        targets[i] = (struct edit_target){.lineage = w->table.lineage,
                                          .stamp = w->table.stamp,
                                          .is_exclusive = w->is_exclusive,
                                          .is_edit = w->is_edit,
                                          .seen_edits = w->base.edits};
    }
    return meta_begin_edit(&caller->db, caller->principal->id, tx->lease, tx->lease_is_clients,
                           targets, tx->count, err);
}

/* The edit goes to `arena`. */
static void add_state(struct arena *arena, struct arena *scratch, struct new_edit *edit,
                      const struct touched_file *touch)
{
    int64_t kept = row_set_and(scratch, touch->before, touch->after).count;
    int64_t gone = touch->before.count - kept, revived = touch->after.count - kept;
    bool is_own = touch->ordinal >= edit->provisional;
    struct buf stored = {.arena = scratch};

    if (gone == 0 && revived == 0)
        return;
    edit->rows_added += is_own ? -gone : revived;
    edit->rows_deleted += is_own ? 0 : gone;
    edit->revives |= revived > 0;
    row_set_write(&stored, touch->after);
    *ARENA_PUSH(arena, edit->states, edit->count) = (struct new_file_state){
        .ordinal = touch->ordinal,
        .live = (int32_t)touch->after.count,
        .rows = bytes_copy(arena, buf_bytes(&stored)),
        .sign = (touch->after.count > 0) - (touch->before.count > 0),
    };
}

static bool record_edit(struct db *db, const struct working_table *w, struct error *err)
{
    struct new_edit edit = {.provisional = w->base.next_ordinal};
    struct arena *scratch = arena_child(w->arena);

    for (size_t i = 0; i < w->touch_count; i++) {
        add_state(w->arena, scratch, &edit, w->touches[i]);
        arena_reset(scratch);
    }
    return meta_record_edit(db, w->table.lineage, &edit, err);
}

static bool record_definition(struct db *db, const struct working_table *w, int64_t version,
                              struct error *err)
{
    const struct table *table = &w->table, *was = w->opened;
    struct table_definition definition = {table->options,
                                          .last_column_id = table->schema->last_column_id};

    if (table->schema != was->schema)
        definition.schema = json_keep(w->arena, schema_definition(w->arena, table->schema));
    if (w->is_undropped && !meta_record_undrop(db, table, w->name.table, err))
        return false;
    if (!definition.schema && !w->is_undropped &&
        table_options_equal(&table->options, &was->options))
        return true;
    return meta_record_definition(db, table->lineage, version, &definition, err);
}

static bool record_tag(struct db *db, struct lineage lineage, const struct tag_change *tag,
                       int64_t version, struct error *err)
{
    if (tag->removes)
        return meta_drop_tag(db, lineage, tag->name, err);
    return meta_put_tag(db, lineage, tag->name, tag->version ? tag->version : version,
                        tag->replaces, err);
}

static bool amend(struct db *db, struct working_table *w, int64_t version, struct error *err)
{
    struct lineage lineage = w->table.lineage;

    for (size_t i = 0; i < w->tag_count; i++)
        if (!record_tag(db, lineage, &w->tags[i], version, err))
            return false;
    if (w->is_edit && !record_edit(db, w, err))
        return false;
    if (w->removed_files.count > 0 && !meta_remove_files(db, lineage, w->removed_files, err))
        return false;
    if (w->erasures && !meta_record_erasure(db, lineage, w->erasures, err))
        return false;
    if (!record_definition(db, w, version, err))
        return false;
    return meta_set_operation(db, lineage, version, buf_string(&w->operations), err);
}

static bool write_transaction(struct transaction *tx, struct error *err)
{
    struct commit *commit = &tx->draft->commit;
    struct db *db = &tx->caller->db;
    bool was_held;

    tx->holds_locks = true;
    qsort(tx->tables, tx->count, sizeof(struct working_table *), compare_ids);
    if (!db_begin(db, err) || !lock_and_verify(tx, err) || !recheck_requirements(tx, err) ||
        !batch_write(db, tx->caller->arena, &commit, 1, true, err) || !draft_result(tx->draft, err))
        return false;
    for (size_t i = 0; i < tx->count; i++)
        if (tx->tables[i]->is_exclusive && !amend(db, tx->tables[i], commit->version, err))
            return false;
    return (!tx->unlocks ||
            meta_release_lease(db, *tx->lease, tx->caller->principal->id, &was_held, err)) &&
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
