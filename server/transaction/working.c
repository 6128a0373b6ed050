#include "transaction/working.h"

#include <search.h>

enum { FILES_AT_ONCE = 4096 };

static int compare_touches(const void *a, const void *b)
{
    const struct touched_file *left = a, *right = b;

    return (left->ordinal > right->ordinal) - (left->ordinal < right->ordinal);
}

static void leave_alone(void *touch)
{
    (void)touch;
}

void working_forget_touches(struct working_table *working)
{
    tdestroy(working->by_ordinal, leave_alone);
    working->by_ordinal = NULL;
    working->touch_count = 0;
}

static void free_tree(void *working)
{
    working_forget_touches(working);
}

bool working_new(struct caller *caller, const struct table_name *name, const struct table *table,
                 struct working_table **working, struct error *err)
{
    struct working_table *w = *working = ARENA_NEW(caller->arena, struct working_table);

    *w = (struct working_table){*name, table, *table, .operations.arena = caller->arena,
                                .arena = caller->arena};
    arena_defer(caller->arena, free_tree, w);
    if (!meta_read_snapshot(&caller->db, table->lineage, POINT_HEAD, &w->base, err))
        return false;
    return access_confirm(caller, table, err);
}

struct touched_file *working_touch(const struct working_table *working, int64_t ordinal)
{
    struct touched_file **found =
        tfind(&(struct touched_file){ordinal}, &working->by_ordinal, compare_touches);

    return found ? *found : NULL;
}

void working_set(struct working_table *working, const struct file_slice *slice,
                 struct row_set after)
{
    struct touched_file *touch = working_touch(working, slice->file.ordinal);

    if (!touch) {
        touch = ARENA_NEW(working->arena, struct touched_file);
        *touch =
            (struct touched_file){slice->file.ordinal, row_set_copy(working->arena, slice->rows)};
        *ARENA_PUSH(working->arena, working->touches, working->touch_count) = touch;
        or_abort(tsearch(touch, &working->by_ordinal, compare_touches));
    }
    touch->after = row_set_copy(working->arena, after);
}

size_t working_overlay(const struct working_table *working, struct file_slice *slices, size_t count)
{
    size_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        const struct touched_file *touch = working_touch(working, slices[i].file.ordinal);

        if (touch)
            slices[i].rows = touch->after;
        if (slices[i].rows.count > 0)
            slices[kept++] = slices[i];
    }
    return kept;
}

/* After a restore, a file that is dead at the base may be alive, so all are asked for. */
bool working_find(const struct working_table *working, struct db *db, struct arena *arena,
                  struct ordinals ordinals, struct file_slice **slices, size_t *count,
                  struct error *err)
{
    struct file_slice *written = NULL;
    size_t written_count = 0;

    if (!meta_read_slices(db, arena, working->table.lineage, LIVE_AFTER(working->base.edits),
                          ordinals, slices, count, err) ||
        (working->has_restored && !meta_read_slices(db, arena, working->table.lineage, AS_WRITTEN,
                                                    ordinals, &written, &written_count, err)))
        return false;
    for (size_t i = 0, alive = 0; i < written_count; i++) {
        bool is_alive = alive < *count && (*slices)[alive].file.ordinal == written[i].file.ordinal;

        written[i].rows = is_alive ? (*slices)[alive++].rows : (struct row_set){0};
    }
    if (working->has_restored) {
        *slices = written;
        *count = written_count;
    }
    *count = working_overlay(working, *slices, *count);
    return true;
}

bool working_revived(const struct working_table *working, struct db *db, struct arena *arena,
                     struct file_slice **slices, size_t *count, struct error *err)
{
    struct ordinals ordinals = {0};

    for (size_t i = 0; i < working->touch_count; i++)
        if (working->touches[i]->before.count == 0)
            ordinals_add(arena, &ordinals, working->touches[i]->ordinal);
    return working_find(working, db, arena, ordinals, slices, count, err);
}

static bool clear_some(struct working_table *working, struct db *db, struct arena *arena,
                       int64_t first, int64_t end, int64_t *deleted, struct error *err)
{
    struct ordinals ordinals = {0};
    struct file_slice *slices = NULL;
    size_t count;

    for (; first < end; first++)
        ordinals_add(arena, &ordinals, first);
    if (!working_find(working, db, arena, ordinals, &slices, &count, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        *deleted += slices[i].rows.count;
        working_set(working, &slices[i], (struct row_set){0});
    }
    return true;
}

bool working_clear(struct working_table *working, struct db *db, int64_t first, int64_t end,
                   int64_t *deleted, struct error *err)
{
    bool ok = true;

    while (ok && first < end) {
        int64_t stop = MIN(first + FILES_AT_ONCE, end);
        struct arena *batch = arena_new();

        ok = clear_some(working, db, batch, first, stop, deleted, err) &&
             (stop == end || meta_next_live_file(db, working->table.lineage, 0, &stop, end, err));
        first = stop;
        arena_free(batch);
    }
    return ok;
}
