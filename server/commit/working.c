#include "commit/working.h"

#include <search.h>

enum { FILES_AT_ONCE = 4096 };

static int compare_touches(const void *a, const void *b)
{
    const struct touch *left = a, *right = b;

    return (left->ordinal > right->ordinal) - (left->ordinal < right->ordinal);
}

static void leave_alone(void *touch)
{
    (void)touch;
}

void working_forget_touches(struct working *working)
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
                 struct working **working, struct error *err)
{
    struct working *w = *working = ARENA_NEW(caller->arena, struct working);

    *w = (struct working){*name,
                          table,
                          *table,
                          .operations.arena = caller->arena,
                          .removed_files = param_array_new(caller->arena, SQL_BIGINT),
                          .arena = caller->arena};
    arena_defer(caller->arena, free_tree, w);
    if (!history_state(&caller->db, table->id, POINT_HEAD, &w->base, err))
        return false;
    return access_confirm(caller, table, err);
}

struct touch *working_touch(const struct working *working, int64_t ordinal)
{
    struct touch **found = tfind(&(struct touch){ordinal}, &working->by_ordinal, compare_touches);

    return found ? *found : NULL;
}

void working_set(struct working *working, const struct piece *piece, struct row_set after)
{
    struct touch *touch = working_touch(working, piece->file.ordinal);

    if (!touch) {
        touch = ARENA_NEW(working->arena, struct touch);
        *touch = (struct touch){piece->file.ordinal, row_set_copy(working->arena, piece->rows)};
        *ARENA_PUSH(working->arena, working->touches, working->touch_count) = touch;
        or_abort(tsearch(touch, &working->by_ordinal, compare_touches));
    }
    touch->after = row_set_copy(working->arena, after);
}

size_t working_overlay(const struct working *working, struct piece *pieces, size_t count)
{
    size_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        const struct touch *touch = working_touch(working, pieces[i].file.ordinal);

        if (touch)
            pieces[i].rows = touch->after;
        if (pieces[i].rows.count > 0)
            pieces[kept++] = pieces[i];
    }
    return kept;
}

/* After a restore, a file that is dead at the base may be alive, so all are asked for. */
bool working_find(const struct working *working, struct db *db, struct param_array *ordinals,
                  struct piece **pieces, size_t *count, struct error *err)
{
    struct piece *written = NULL;
    size_t written_count = 0;

    if (!files_alive(db, working->table.id, (struct liveness){working->base.edits, NO_EDIT},
                     ordinals, pieces, count, err) ||
        (working->has_restored &&
         !files_alive(db, working->table.id, AS_WRITTEN, ordinals, &written, &written_count, err)))
        return false;
    for (size_t i = 0, alive = 0; i < written_count; i++) {
        bool is_alive = alive < *count && (*pieces)[alive].file.ordinal == written[i].file.ordinal;

        written[i].rows = is_alive ? (*pieces)[alive++].rows : (struct row_set){0};
    }
    if (working->has_restored) {
        *pieces = written;
        *count = written_count;
    }
    *count = working_overlay(working, *pieces, *count);
    return true;
}

bool working_revived(const struct working *working, struct db *db, struct piece **pieces,
                     size_t *count, struct error *err)
{
    struct param_array ordinals = param_array_new(db->arena, SQL_BIGINT);

    for (size_t i = 0; i < working->touch_count; i++)
        if (working->touches[i]->before.count == 0)
            param_array_add(&ordinals, param_bigint(working->touches[i]->ordinal));
    return working_find(working, db, &ordinals, pieces, count, err);
}

static bool clear_some(struct working *working, struct db *db, int64_t first, int64_t end,
                       int64_t *deleted, struct error *err)
{
    struct param_array ordinals = param_array_new(db->arena, SQL_BIGINT);
    struct piece *pieces = NULL;
    size_t count;

    for (; first < end; first++)
        param_array_add(&ordinals, param_bigint(first));
    if (!working_find(working, db, &ordinals, &pieces, &count, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        *deleted += pieces[i].rows.count;
        working_set(working, &pieces[i], (struct row_set){0});
    }
    return true;
}

bool working_clear(struct working *working, struct db *db, int64_t first, int64_t end,
                   int64_t *deleted, struct error *err)
{
    struct arena *outer = db->arena;
    bool ok = true;

    while (ok && first < end) {
        int64_t stop = MIN(first + FILES_AT_ONCE, end);

        db->arena = arena_new();
        ok = clear_some(working, db, first, stop, deleted, err) &&
             (stop == end || files_next_live(db, working->table.id, 0, &stop, end, err));
        first = stop;
        arena_free(db->arena);
        db->arena = outer;
    }
    return ok;
}
