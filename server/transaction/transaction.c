#include "transaction/operations.h"

#include <string.h>

#include "base/activity.h"
#include "transaction/alteration.h"

enum effect { APPENDS, ALTERS_SCHEMA, DEFINES, EDITS };

enum {
    TO_DELETE =
        PRIVILEGE_SELECT | PRIVILEGE_DELETE, /* the count of rows would tell what is there */
    TO_REPLACE = TO_DELETE | PRIVILEGE_APPEND
};

static const struct kind {
    const char *name;
    operation *apply;
    enum effect effect;
    unsigned privileges; /* none if it opens its table itself */
    bool
        needs_all_columns; /* it would carry along, or tell of, what a mask keeps from the caller */
} kinds[] = {
    {"append", op_append, APPENDS, PRIVILEGE_APPEND},
    {"delete", op_delete, EDITS, TO_DELETE},
    {"update", op_update, EDITS, TO_REPLACE, true},
    {"upsert", op_upsert, EDITS, TO_REPLACE},
    {"overwrite", op_overwrite, EDITS, TO_REPLACE},
    {"add_column", op_add_column, ALTERS_SCHEMA, PRIVILEGE_ALTER, true},
    {"drop_column", op_drop_column, ALTERS_SCHEMA, PRIVILEGE_ALTER, true},
    {"rename_column", op_rename_column, ALTERS_SCHEMA, PRIVILEGE_ALTER, true},
    {"move_column", op_move_column, ALTERS_SCHEMA, PRIVILEGE_ALTER, true},
    {"widen_column", op_widen_column, ALTERS_SCHEMA, PRIVILEGE_ALTER, true},
    {"make_nullable", op_make_nullable, ALTERS_SCHEMA, PRIVILEGE_ALTER, true},
    {"set_comment", op_set_comment, ALTERS_SCHEMA, PRIVILEGE_ALTER, true},
    {"set_cluster_by", op_set_cluster_by, ALTERS_SCHEMA, PRIVILEGE_ALTER, true},
    {"set_options", op_set_options, DEFINES, PRIVILEGE_ALTER},
    {"tag", op_tag, DEFINES, PRIVILEGE_ALTER},
    {"untag", op_untag, DEFINES, PRIVILEGE_ALTER},
    {"restore", op_restore, EDITS, TO_REPLACE | PRIVILEGE_ALTER},
    {"revert", op_revert, EDITS, TO_DELETE},
    {"undrop", op_undrop, DEFINES},
    {"erase", op_erase, EDITS},
    {"remove_files", op_remove_files, EDITS, PRIVILEGE_ADMIN},
};

struct transaction *transaction_new(const struct writer *writer, struct caller *caller)
{
    struct transaction *tx = ARENA_NEW(caller->arena, struct transaction);

    *tx =
        (struct transaction){caller, draft_new(writer, caller, latch_new_blocking(caller->arena))};
    return tx;
}

bool transaction_enrol(struct transaction *tx, const struct table_name *name,
                       const struct table *table, struct working_table **working, struct error *err)
{
    if (tx->count == COMMIT_MAX_TABLES)
        return fail(err, ERR_TOO_LARGE, "a commit has at most %d tables", COMMIT_MAX_TABLES);
    for (size_t i = 0; i < tx->count; i++)
        if (tx->tables[i]->table.id == table->id)
            return fail(err,
                        tx->tables[i]->is_undropped || tx->tables[i]->stays_dropped
                            ? ERR_INVALID_REQUEST
                            : ERR_STALE,
                        "the commit already has this table, as \"%s\"", tx->tables[i]->name.text);
    if (!working_new(tx->caller, name, table, working, err))
        return false;
    *ARENA_PUSH(tx->caller->arena, tx->tables, tx->count) = *working;
    return true;
}

bool transaction_open(struct transaction *tx, const struct table_name *name, unsigned needed,
                      struct working_table **working, struct error *err)
{
    const struct table *table;

    for (size_t i = 0; i < tx->count; i++) {
        *working = tx->tables[i];
        if (!(*working)->stays_dropped &&
            strcmp((*working)->name.space.key, name->space.key) == 0 &&
            strcmp((*working)->name.table.key, name->table.key) == 0)
            return access_require(tx->caller, &(*working)->table, needed, err);
    }
    return access_open_table(tx->caller, name, needed, &table, err) &&
           transaction_enrol(tx, name, table, working, err);
}

struct file_slice transaction_own_slice(const struct working_table *working,
                                        const struct change *change, size_t index)
{
    struct file_slice slice = {*change->files[index], {change->files[index]->rows}};

    slice.file.ordinal = working->base.next_ordinal + (int64_t)index;
    return slice;
}

bool transaction_own_files(struct transaction *tx, const struct working_table *working,
                           size_t first, struct file_slice **slices, size_t *count,
                           struct error *err)
{
    struct caller *caller = tx->caller;
    struct change *change;

    if (!draft_change(tx->draft, &working->table, &change, err))
        return false;
    *count = change->count - first;
    *slices = ARENA_ARRAY(caller->arena, struct file_slice, *count);
    for (size_t i = 0; i < *count; i++) {
        struct file_slice *slice = &(*slices)[i];

        *slice = transaction_own_slice(working, change, first + i);
        if (!catalog_mapping(caller->catalog, &caller->db, slice->file.mapping, caller->arena,
                             &slice->mapping, err))
            return false;
    }
    return true;
}

bool operation_read_head(struct arena *arena, json_t **json, const char **op,
                         struct table_name *table, struct error *err)
{
    const char *const names[] = {"op", "table"};
    const char *texts[COUNT_OF(names)];

    if (!json_is_object(*json))
        return fail(err, ERR_INVALID_REQUEST, "expected a JSON object");
    *json = json_keep(arena, json_copy(*json));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const json_t *value = json_object_get(*json, names[i]);

        if (!json_is_string(value))
            return fail(err, ERR_INVALID_REQUEST, "\"%s\" %s", names[i],
                        value ? "must be a string" : "is required");
        texts[i] = json_string_value(value);
        json_object_del(*json, names[i]);
    }
    *op = texts[0];
    return table_name_parse(arena, texts[1], table, err);
}

json_t *operation_result(int64_t rows_added, int64_t rows_deleted)
{
    return json_pack("{s:I, s:I}", "rows_added", (json_int_t)rows_added, "rows_deleted",
                     (json_int_t)rows_deleted);
}

static bool find_kind(struct arena *arena, const char *op, const struct kind **kind,
                      struct error *err)
{
    struct buf known = {.arena = arena};

    for (*kind = kinds; *kind < kinds + COUNT_OF(kinds); ++*kind)
        if (strcmp((*kind)->name, op) == 0)
            return true;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        buf_printf(&known, "%s%s", i ? ", " : "", kinds[i].name);
    return fail(err, ERR_INVALID_REQUEST, "unknown op \"%.60s\" (known: %s)", op,
                buf_string(&known));
}

static void note_kind(struct working_table *working, const struct kind *kind)
{
    const char *list = arena_printf(working->arena, ",%s,", buf_string(&working->operations));

    if (!strstr(list, arena_printf(working->arena, ",%s,", kind->name)))
        buf_printf(&working->operations, "%s%s", working->operations.size ? "," : "", kind->name);
    working->is_exclusive |= kind->effect != APPENDS;
    working->is_edit |= kind->effect == EDITS;
}

bool transaction_settle(struct transaction *tx, struct error *err)
{
    for (size_t i = 0; i < tx->count; i++)
        if (!alteration_settle(tx->caller, tx->tables[i], err))
            return false;
    return true;
}

bool transaction_apply(struct transaction *tx, json_t *json, json_t *results, struct error *err)
{
    struct step step = {tx, tx->caller, tx->caller->arena, .json = json};
    int64_t rows_before = tx->draft->rows;
    const struct kind *kind;
    struct change *change;
    const char *op;

    if (!activity_check(activity_current(), err))
        return false;
    if (!operation_read_head(step.arena, &step.json, &op, &step.name, err) ||
        !find_kind(step.arena, op, &kind, err) ||
        (kind->privileges &&
         !transaction_open(tx, &step.name, kind->privileges, &step.working, err)))
        return false;
    if (kind->needs_all_columns && step.working->table.masks)
        return fail(err, ERR_FORBIDDEN, "%s is not for those who have a column masked", kind->name);
    if (kind->effect != ALTERS_SCHEMA && !transaction_settle(tx, err))
        return false;

    bool applied = kind->apply(&step, err);
    transaction_wait(tx); /* even after a failure, a scan may be using our memory */
    if (!applied || !draft_check(tx->draft, err) ||
        !draft_change(tx->draft, &step.working->table, &change, err))
        return false;
    note_kind(step.working, kind);

    json_t *result =
        operation_result(step.rows_added + tx->draft->rows - rows_before, step.rows_deleted);
    if (step.details)
        json_object_update(result, step.details);
    json_array_append_new(results, result);
    return true;
}

struct lineage_ids transaction_contested(const struct transaction *tx)
{
    struct lineage_ids ids = {0};

    for (size_t i = 0; i < tx->count; i++)
        if (tx->tables[i]->is_exclusive)
            lineage_ids_add(tx->caller->arena, &ids, tx->tables[i]->table.lineage);
    return ids;
}
