#include "transaction/working.h"

#include "access/confirm.h"

#include <string.h>

enum { FILES_AT_ONCE = 4096 };

bool working_new(struct caller *caller, const struct table_name *name, const struct table *table,
                 struct working_table **working, struct error *err)
{
    *working = ARENA_NEW(caller->arena, struct working_table);
    **working = (struct working_table){
        .arena = caller->arena,
        .name = *name,
        .opened = table,
        .table = *table,
        .touched = touched_files_new(caller->arena),
        .operations.arena = caller->arena,
    };
    if (!meta_read_snapshot(&caller->db, table->lineage, POINT_HEAD, &(*working)->base, err))
        return false;
    return access_confirm(caller, table, err);
}

bool working_check_not_after_base(const struct working_table *working,
                                  const struct snapshot *snapshot, struct error *err)
{
    const struct snapshot *base = &working->base;

    if (snapshot->next_ordinal > base->next_ordinal || snapshot->edits > base->edits ||
        snapshot->schema_version > base->schema_version)
        return fail(err, ERR_STALE, "the table keeps changing; try again");
    return true;
}

void working_note_operation(struct working_table *working, const char *name)
{
    const char *list = arena_printf(working->arena, ",%s,", buf_string(&working->operations));

    if (!strstr(list, arena_printf(working->arena, ",%s,", name)))
        buf_printf(&working->operations, "%s%s", working->operations.size ? "," : "", name);
}

bool working_has_row(const struct working_table *working, const struct key_entry *row)
{
    const struct touched_file *touch = touched_files_find(&working->touched, row->ordinal);

    return !touch || row_set_has(touch->after, row->position);
}

void working_set_rows(struct working_table *working, const struct file_slice *slice,
                      struct row_set after)
{
    touched_files_set(&working->touched, slice, after);
}

size_t working_overlay(const struct working_table *working, struct file_slice *slices, size_t count)
{
    size_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        const struct touched_file *touch =
            touched_files_find(&working->touched, slices[i].file.ordinal);

        if (touch)
            slices[i].rows = touch->after;
        if (slices[i].rows.count > 0)
            slices[kept++] = slices[i];
    }
    return kept;
}

/* Adds the files that are dead at the base, without rows, to slices of those that are live. */
static bool add_dead_files(const struct working_table *working, struct db *db, struct arena *arena,
                           struct ordinals ordinals, struct file_slice **slices, size_t *count,
                           struct error *err)
{
    const struct file_slice *live = *slices;
    struct file_slice *all = NULL;
    size_t all_count = 0, next = 0;

    if (!meta_read_slices(db, arena, working->table.lineage, AS_WRITTEN, ordinals, &all, &all_count,
                          err))
        return false;
    for (size_t i = 0; i < all_count; i++) {
        bool is_live = next < *count && live[next].file.ordinal == all[i].file.ordinal;

        all[i].rows = is_live ? live[next++].rows : (struct row_set){0};
    }
    *slices = all;
    *count = all_count;
    return true;
}

bool working_read_live(const struct working_table *working, struct db *db, struct arena *arena,
                       struct ordinals ordinals, struct file_slice **slices, size_t *count,
                       struct error *err)
{
    if (!meta_read_slices(db, arena, working->table.lineage, LIVE_AFTER(working->base.edits),
                          ordinals, slices, count, err))
        return false;
    /* A restore may have given rows to a file that is dead at the base. */
    if (working->has_restored && !add_dead_files(working, db, arena, ordinals, slices, count, err))
        return false;
    *count = working_overlay(working, *slices, *count);
    return true;
}

bool working_read_revived(const struct working_table *working, struct db *db, struct arena *arena,
                          struct file_slice **slices, size_t *count, struct error *err)
{
    struct ordinals ordinals = {0};

    for (size_t i = 0; i < working->touched.count; i++)
        if (working->touched.items[i]->before.count == 0)
            ordinals_add(arena, &ordinals, working->touched.items[i]->ordinal);
    return working_read_live(working, db, arena, ordinals, slices, count, err);
}

static bool delete_range(struct working_table *working, struct db *db, struct arena *arena,
                         int64_t first, int64_t end, int64_t *deleted, struct error *err)
{
    struct ordinals ordinals = {0};
    struct file_slice *slices = NULL;
    size_t count;

    for (int64_t ordinal = first; ordinal < end; ordinal++)
        ordinals_add(arena, &ordinals, ordinal);
    if (!working_read_live(working, db, arena, ordinals, &slices, &count, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        *deleted += slices[i].rows.count;
        working_set_rows(working, &slices[i], (struct row_set){0});
    }
    return true;
}

bool working_delete_files(struct working_table *working, struct db *db, int64_t first, int64_t end,
                          int64_t *deleted, struct error *err)
{
    while (first < end) {
        int64_t stop = MIN(first + FILES_AT_ONCE, end);
        struct arena *batch = arena_new();
        bool ok = delete_range(working, db, batch, first, stop, deleted, err);

        arena_free(batch);
        if (!ok)
            return false;
        first = stop;
        /* Skips the files that have expired. */
        if (first < end && !meta_next_live_file(db, working->table.lineage, 0, &first, end, err))
            return false;
    }
    return true;
}
