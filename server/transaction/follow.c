#include "transaction/follow.h"

#include "catalog/moves.h"
#include "metadata/edits.h"

struct pursuit {
    struct caller *caller;
    const struct working_table *working;
    int64_t after_edit;
    const struct column *schema;
    struct position_list found;
};

/* Takes the live rows out of `rows`. */
static bool settle_live(struct pursuit *p, struct position_list rows, struct error *err)
{
    struct arena *arena = p->caller->arena;
    struct ordinals ordinals = position_list_ordinals(arena, rows);
    struct file_positions *selection = rows.items;
    struct file_slice *live = NULL;
    size_t count;

    if (!working_find(p->working, &p->caller->db, arena, ordinals, &live, &count, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        while (selection->ordinal < live[i].file.ordinal)
            selection++;
        position_list_add(arena, &p->found, selection->ordinal,
                          row_set_and(arena, selection->rows, live[i].rows));
        selection->rows = row_set_minus(arena, selection->rows, live[i].rows);
    }
    return true;
}

static bool has_columns(const struct column *schema, const struct column *wanted)
{
    for (const struct column *c = wanted; (c = column_next(c));)
        if (!column_by_id(schema, c->id))
            return false;
    return true;
}

static bool carry(struct pursuit *p, int64_t edit, struct position_list from,
                  struct position_list *to, struct error *err)
{
    struct caller *caller = p->caller;
    struct lineage lineage = p->working->table.lineage;
    const struct schema *written_in;
    struct stored_moves stored;

    if (!meta_read_moves(&caller->db, caller->arena, lineage, edit, &stored, err) ||
        !catalog_schema(caller->catalog, &caller->db, lineage, moves_schema_version(stored.moves),
                        caller->arena, &written_in, err))
        return false;
    return (p->schema && !has_columns(written_in->root, p->schema)) ||
           moves_apply(caller->arena, stored.moves, stored.first_output, from, to) ||
           fail(err, ERR_INTERNAL, "the moves of a compaction are damaged");
}

/* A restore can bring a moved row back to where it was, so the newest move of it is the one. */
static bool step(struct pursuit *p, struct position_list *rows, struct error *err)
{
    struct arena *arena = p->caller->arena;
    struct position_list dead = {0}, moved = {0};
    int64_t *edits;
    size_t count;

    position_list_merge(arena, rows);
    if (!settle_live(p, *rows, err))
        return false;
    for (size_t i = 0; i < rows->count; i++)
        position_list_add(arena, &dead, rows->items[i].ordinal, rows->items[i].rows);

    struct ordinals ordinals = position_list_ordinals(arena, dead);
    if (!meta_list_compactions(&p->caller->db, arena, p->working->table.lineage, ordinals,
                               p->after_edit, p->working->base.edits, &edits, &count, err))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!carry(p, edits[i], dead, &moved, err))
            return false;
    for (size_t i = 0; i < dead.count; i++)
        position_list_add(arena, &p->found, dead.items[i].ordinal, dead.items[i].rows);
    *rows = moved;
    return true;
}

bool follow_moves(struct caller *caller, const struct working_table *working, int64_t after_edit,
                  const struct column *schema, struct position_list *rows, struct error *err)
{
    struct pursuit pursuit = {caller, working, after_edit, schema};

    while (rows->count > 0)
        if (!step(&pursuit, rows, err))
            return false;
    *rows = pursuit.found;
    position_list_merge(caller->arena, rows);
    return true;
}
