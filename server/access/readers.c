#include "access/readers.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "access/confirm.h"
#include "access/masks.h"
#include "expr/column_json.h"
#include "metadata/explain.h"

/* The table is opened once for each run of principals to whom the same rules apply. */
struct census {
    struct stand_in stand_in;
    const struct table *table;
    const struct column *column; /* the root, for the whole table */
    struct arena *run_arena, *scratch;

    /* Of the present run. */
    const struct table *opened;
    struct table_reader seen;
};

static struct table_reader sight_of(const struct column *whole, const struct column *shown)
{
    const struct mask *outermost = NULL;

    if (!shown)
        return (struct table_reader){.sight = SIGHT_HIDDEN};
    for (const struct column *holder = shown; holder; holder = holder->parent)
        outermost = holder->mask ? holder->mask : outermost;
    if (outermost)
        return (struct table_reader){.sight = SIGHT_MASKED,
                                     .mask = mask_kind_name(outermost->kind)};

    bool is_intact =
        !column_holds_mask(shown) && column_size(shown).columns == column_size(whole).columns;
    return (struct table_reader){.sight = is_intact ? SIGHT_CLEAR : SIGHT_MASKED};
}

static bool begin_run(struct census *census, const struct principal *first, struct error *err)
{
    const struct table *opened;
    const struct schema *shown;

    arena_reset(census->run_arena);
    stand_in_become(&census->stand_in, first, census->run_arena);
    if (!stand_in_open(&census->stand_in, census->table->name, &opened, err))
        return false;
    if (!opened || opened->id != census->table->id || !(opened->privileges & PRIVILEGE_SELECT))
        return fail(err, ERR_STALE, "the table's readers keep changing; try again");
    census->opened = opened;
    if (!masks_apply(&census->stand_in.caller, opened, opened->schema, &shown, err)) {
        census->seen = sight_of(census->column, NULL);
        return err->code == ERR_FORBIDDEN; /* no column is left */
    }
    census->seen = sight_of(census->column, census->column->parent
                                                ? column_by_id(shown->root, census->column->id)
                                                : shown->root);
    return true;
}

/* A principal whose policies refuse it, as when it has too many entitlements, gets no row. */
static bool count_in(struct census *census, const struct principal *principal,
                     struct table_reader *reader, struct error *err)
{
    struct predicate rows;

    arena_reset(census->scratch);
    stand_in_become(&census->stand_in, principal, census->scratch);
    *reader = census->seen;
    reader->name = principal->name;
    if (!policies_admit(&census->stand_in.caller, census->opened, ROWS_TO_READ, &rows, err))
        return err->code == ERR_FORBIDDEN;
    reader->rows = row_extent_of(&rows, census->stand_in.has_withheld);
    return true;
}

static int compare_likeness(const void *a, const void *b)
{
    return strcmp((*(const struct holder *const *)a)->likeness,
                  (*(const struct holder *const *)b)->likeness);
}

static bool take_census(struct census *census, struct arena *arena, const struct holder *holders,
                        size_t count, struct table_reader *readers, struct error *err)
{
    const struct holder **sorted = ARENA_ARRAY(arena, const struct holder *, count);

    for (size_t i = 0; i < count; i++)
        sorted[i] = &holders[i];
    qsort(sorted, count, sizeof(const struct holder *), compare_likeness);
    for (size_t i = 0; i < count; i++) {
        bool begins_run = i == 0 || compare_likeness(&sorted[i - 1], &sorted[i]) != 0;

        if (begins_run && !begin_run(census, &sorted[i]->principal, err))
            return false;
        if (!count_in(census, &sorted[i]->principal, &readers[sorted[i] - holders], err))
            return false;
    }
    return true;
}

bool readers_list(struct caller *caller, const struct table *table, const char *column,
                  struct page *page, struct table_reader **readers, struct error *err)
{
    struct arena *arena = caller->arena;
    struct census census = {.table = table,
                            .column = table->schema->root,
                            .run_arena = arena_child(arena),
                            .scratch = arena_child(arena)};
    struct holder *holders;

    assert(table->privileges & PRIVILEGE_ADMIN);
    if (column && !column_from_name(arena, table->schema->root, column, &census.column, err))
        return false;
    if (!meta_list_holders(&caller->db, arena, table, PRIVILEGE_SELECT | PRIVILEGE_ADMIN, page,
                           &holders, err))
        return false;
    *readers = ARENA_ARRAY(arena, struct table_reader, page->count);

    stand_in_begin(&census.stand_in, caller);
    bool ok = take_census(&census, arena, holders, page->count, *readers, err);
    stand_in_end(&census.stand_in);
    return ok && access_confirm(caller, table, err);
}
