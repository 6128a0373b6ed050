/* The operations that name a table's past, or bring it back. */
#include "transaction/operations.h"

#include <inttypes.h>

#include "metadata/edits.h"
#include "metadata/erasures.h"
#include "transaction/alteration.h"
#include "transaction/follow.h"

static bool read_tag(struct step *step, const char *name, struct tag_change **tag,
                     struct error *err)
{
    *tag = ARENA_PUSH(step->arena, step->working->tags, step->working->tag_count);
    return name_parse(step->arena, "a tag", bytes_of_text(name), &(*tag)->name, err);
}

bool op_tag(struct step *step, struct error *err)
{
    struct tag_change *tag;
    struct snapshot tagged;
    bool replaces = false;
    int64_t version = 0;
    const char *name;

    if (!json_read(step->json,
                   MEMBERS({"name", .string = &name, .required = true},
                           {"version", .integer = &version, .min = 1, .max = JSON_SAFE_MAX},
                           {"replace", .boolean = &replaces}),
                   err) ||
        !read_tag(step, name, &tag, err))
        return false;
    tag->version = version;
    tag->replaces = replaces;
    return version == 0 || history_snapshot(&step->caller->db, step->working->table.lineage,
                                            POINT_VERSION(version), &tagged, err);
}

bool op_untag(struct step *step, struct error *err)
{
    struct tag_change *tag;
    const char *name;

    if (!json_read(step->json, MEMBERS({"name", .string = &name, .required = true}), err) ||
        !read_tag(step, name, &tag, err))
        return false;
    tag->removes = true;
    return true;
}

bool check_sees_all(const struct working_table *working, struct error *err)
{
    return !working->table.restricted ||
           fail(err, ERR_FORBIDDEN,
                "this changes rows whatever the policies say, so it takes bypass_policies");
}

/* A column never narrows, so that every file there is can be read in every later schema. */
static void keep_widest(struct arena *arena, struct column *parent, const struct column *later)
{
    for (size_t i = 0; i < parent->count; i++) {
        struct column *column = &parent->children[i];
        const struct column *since = column_counterpart(later, column);

        if (since) {
            column_widen(arena, column, since->type);
            column->nullable |= since->nullable;
            keep_widest(arena, column, since);
        }
    }
}

static bool restore_schema(struct step *step, int32_t version, struct error *err)
{
    const struct working_table *w = step->working;
    struct caller *caller = step->caller;
    const struct schema *old, *later;

    if (!catalog_schema(caller->catalog, &caller->db, w->table.lineage, version, step->arena, &old,
                        err))
        return false;

    struct column *root = schema_copy(step->arena, old->root);
    while (version++ < w->opened->schema->version) {
        if (!catalog_schema(caller->catalog, &caller->db, w->table.lineage, version, step->arena,
                            &later, err))
            return false;
        keep_widest(step->arena, root, later->root);
    }
    alteration_restart(step->working, old, root);
    return alteration_settle(step->caller, step->working, err);
}

/* The rows that the files touched since the target had then, wherever compaction has put them. */
static bool find_restored(struct step *step, const struct snapshot *target, struct ordinals touched,
                          struct position_list *rows, struct error *err)
{
    const struct working_table *w = step->working;
    struct file_slice *then = NULL;
    size_t count;

    if (!meta_read_slices(&step->caller->db, step->arena, w->table.lineage,
                          LIVE_AFTER(target->edits), touched, &then, &count, err))
        return false;
    for (size_t i = 0; i < count; i++)
        position_list_add(step->arena, rows, then[i].file.ordinal, then[i].rows);
    return follow_moves(step->caller, w, target->edits, w->table.schema->root, rows, err);
}

static bool restore_committed(struct step *step, const struct snapshot *target, struct error *err)
{
    struct ordinals touched = {0};
    struct working_table *w = step->working;
    struct db *db = &step->caller->db;
    struct position_list restored = {0};
    struct file_slice *now = NULL;
    size_t count;

    if (!meta_list_edited_since(db, step->arena, w->table.lineage, target->edits,
                                target->next_ordinal, &touched, err) ||
        !find_restored(step, target, touched, &restored, err) ||
        !working_find(w, db, step->arena, touched, &now, &count, err) ||
        !working_clear(w, db, target->next_ordinal, w->base.next_ordinal, &(int64_t){0}, err))
        return false;
    for (size_t i = 0; i < count; i++)
        working_set(w, &now[i], (struct row_set){0});
    for (size_t i = 0; i < restored.count; i++)
        working_set(w, &(struct file_slice){.file.ordinal = restored.items[i].ordinal},
                    restored.items[i].rows);
    for (size_t i = 0; i < w->touch_count; i++) {
        const struct touched_file *touch = w->touches[i];

        step->rows_added += row_set_minus(step->arena, touch->after, touch->before).count;
        step->rows_deleted += row_set_minus(step->arena, touch->before, touch->after).count;
    }
    return true;
}

/* What earlier operations of the commit did to the table's rows is undone with the rest. */
static bool restore_rows(struct step *step, const struct snapshot *target, struct error *err)
{
    struct working_table *w = step->working;
    struct file_slice *own;
    size_t count;

    working_forget_touches(w);
    if (!restore_committed(step, target, err) ||
        !meta_keep_version(&step->caller->db, w->table.lineage, target->version, false, err) ||
        !transaction_own_files(step->tx, w, 0, &own, &count, err))
        return false;
    for (size_t i = 0; i < count; i++)
        working_set(w, &own[i], (struct row_set){0});
    w->has_restored = true;
    return true;
}

/* It would bring back the rows that are still to be blanked. */
static bool check_not_erasing(struct db *db, const struct working_table *w, struct error *err)
{
    bool is_erasing;

    if (!meta_is_erasing(db, w->table.lineage, &is_erasing, err))
        return false;
    if (is_erasing || w->erasures || w->removed_files.count)
        return fail(err, ERR_ERASING, "rows are being erased from the table's history; try later");
    return true;
}

static bool check_is_past(const struct working_table *w, int64_t next_ordinal, int64_t edits,
                          int32_t schema_version, struct error *err)
{
    return (next_ordinal <= w->base.next_ordinal && edits <= w->base.edits &&
            schema_version <= w->base.schema_version) ||
           fail(err, ERR_STALE, "the table keeps changing; try again");
}

bool op_restore(struct step *step, struct error *err)
{
    struct point_spec spec = POINT_SPEC_NONE;
    const struct working_table *w = step->working;
    struct db *db = &step->caller->db;
    struct snapshot target;
    struct point point;

    if (!json_read(step->json, MEMBERS(POINT_MEMBERS(spec)), err) || !check_sees_all(w, err) ||
        !history_point(db, step->arena, w->table.lineage, spec, &point, err))
        return false;
    if (!point.has_version && !point.has_time)
        return fail(err, ERR_INVALID_REQUEST, "give \"version\", \"as_of\" or \"tag\"");
    return check_not_erasing(db, w, err) &&
           history_snapshot(db, w->table.lineage, point, &target, err) &&
           check_is_past(w, target.next_ordinal, target.edits, target.schema_version, err) &&
           restore_schema(step, target.schema_version, err) && restore_rows(step, &target, err);
}

static bool add_appended(struct step *step, const json_t *version, struct position_list *rows,
                         struct error *err)
{
    struct ordinals ordinals = {0};
    const struct working_table *w = step->working;
    struct db *db = &step->caller->db;
    struct commit_record commit;
    struct file_slice *files = NULL;
    size_t count;

    if (!json_is_integer(version))
        return fail(err, ERR_INVALID_REQUEST, "a version is an integer");
    if (!meta_keep_version(db, w->table.lineage, json_integer_value(version), true, err) ||
        !meta_find_commit(db, step->arena, w->table.lineage, json_integer_value(version), &commit,
                          err))
        return false;
    if (!bytes_equal(bytes_of_text(commit.operation), bytes_of_text("append")))
        return fail(err, ERR_INVALID_REQUEST,
                    "only appends can be reverted, and version %" PRId64 " was: %s", commit.version,
                    commit.operation);
    for (int64_t ordinal = commit.next_ordinal - commit.files; ordinal < commit.next_ordinal;)
        ordinals_add(step->arena, &ordinals, ordinal++);
    if (!check_is_past(w, commit.next_ordinal, 0, 0, err) ||
        !meta_read_slices(db, step->arena, w->table.lineage, AS_WRITTEN, ordinals, &files, &count,
                          err))
        return false;
    for (size_t i = 0; i < count; i++)
        position_list_add(step->arena, rows, files[i].file.ordinal, files[i].rows);
    return true;
}

bool op_revert(struct step *step, struct error *err)
{
    struct position_list rows = {0};
    json_t *versions;

    if (!json_read(step->json, MEMBERS({"versions", .array = &versions, .required = true}), err) ||
        !check_sees_all(step->working, err))
        return false;
    if (json_array_size(versions) == 0)
        return fail(err, ERR_INVALID_REQUEST, "\"versions\" cannot be empty");
    for (size_t i = 0; i < json_array_size(versions); i++)
        if (!add_appended(step, json_array_get(versions, i), &rows, err))
            return fail_within(err, "versions[%zu]", i);
    return delete_selected(step, rows, NULL, err);
}

bool op_undrop(struct step *step, struct error *err)
{
    struct table_name name = step->name;
    const struct table *table;
    const char *to = NULL;
    int64_t version = 0;
    struct namespace_info space;

    if (!json_read(step->json,
                   MEMBERS({"to", .string = &to},
                           {"version", .integer = &version, .min = 1, .max = JSON_SAFE_MAX}),
                   err) ||
        (to && !table_name_parse(step->arena, to, &name, err)) ||
        !access_open_dropped_table(step->caller, &step->name, version, PRIVILEGE_ALTER, &table,
                                   err) ||
        !access_open_destination(step->caller, table, &name, &space, err) ||
        !transaction_enrol(step->tx, &name, table, &step->working, err))
        return false;
    step->working->table.namespace_id = space.id;
    step->working->is_undropped = true;
    return true;
}
