#include "plan/composer.h"

#include "base/parallel.h"
#include "plan/piece_build.h"

/* Footers that are held cannot be evicted. Past so much memory, the rest are left to jobs. */
#define MAX_LOADED (64 * MIB)

/* A footer that is not in the cache. It gets an arena, since another thread may load it. */
struct footer_load {
    const struct backend *backend;
    struct piece *piece;
    struct arena *holder;
    atomic_size_t *loaded; /* the memory of those that have been so far */
};

static bool needs_footer(const struct piece *piece)
{
    return piece->record.is_built && piece_is_donor(piece) && !piece->stored;
}

static bool is_ready(const struct composition *composition)
{
    for (size_t i = 0; i < composition->wanted_count; i++)
        if (!composition->wanted[i]->record.is_built || needs_footer(composition->wanted[i]))
            return false;
    return composition->outcome == COMPOSING;
}

/* Gives the pieces that are wanted and have not been looked up, and looks them up. */
static bool look_up(struct composition *compositions, size_t count, struct db *db,
                    struct piece ***pieces, size_t *piece_count, struct error *err)
{
    struct arena *arena = compositions->arena;
    struct extract **records = NULL;
    size_t record_count = 0;

    for (struct composition *each = compositions; each < compositions + count; each++) {
        for (size_t i = 0; i < each->wanted_count; i++) {
            struct piece *piece = each->wanted[i];

            if (piece->was_looked_up)
                continue;
            piece->was_looked_up = true;
            *ARENA_PUSH(arena, *pieces, *piece_count) = piece;
            if (!piece->record.is_built)
                *ARENA_PUSH(arena, records, record_count) = &piece->record;
        }
    }
    return extracts_find(compositions->reader->backend, db, arena, records, record_count, false,
                         err);
}

static bool load_footer(const struct backend *backend, struct piece *piece, struct arena *holder,
                        struct error *err)
{
    const struct stored_parquet object = piece_object(piece);

    return footer_cache_get(backend->footers, backend->store, &object, holder, &piece->stored, err);
}

/* A fault of one file only leaves its footer missing. */
static bool load_one(void *loads, size_t index, struct error *err)
{
    const struct footer_load *load = &((const struct footer_load *)loads)[index];

    if (*load->loaded > MAX_LOADED)
        return true;
    if (!load_footer(load->backend, load->piece, load->holder, err))
        return scan_task_is_at_fault(err->code);
    *load->loaded += load->piece->stored->memory;
    return true;
}

static bool load_footers(const struct backend *backend, struct db *db, struct arena *arena,
                         struct piece **pieces, size_t count, struct error *err)
{
    struct footer_load *loads = NULL;
    atomic_size_t loaded = 0;
    size_t load_count = 0;

    for (size_t i = 0; i < count; i++) {
        const struct stored_parquet object = piece_object(pieces[i]);

        if (needs_footer(pieces[i]) &&
            !(pieces[i]->stored = footer_cache_peek(backend->footers, &object, arena)))
            *ARENA_PUSH(arena, loads, load_count) =
                (struct footer_load){backend, pieces[i], arena_child(arena), &loaded};
    }
    if (load_count == 0)
        return true;
    db_release(db); /* the store may be slow */
    return parallel_for(load_count, store_concurrency(backend->store), load_one, loads, err);
}

bool composer_advance(struct composition *compositions, size_t count, struct db *db,
                      struct error *err)
{
    for (bool has_moved = count > 0; has_moved;) {
        struct piece **pieces = NULL;
        size_t piece_count = 0;

        if (!look_up(compositions, count, db, &pieces, &piece_count, err) ||
            !load_footers(compositions->reader->backend, db, compositions->arena, pieces,
                          piece_count, err))
            return false;
        has_moved = false;
        for (struct composition *each = compositions; each < compositions + count; each++) {
            while (!each->is_stuck && is_ready(each)) {
                has_moved = true;
                if (composition_step(each, db, err))
                    continue;
                if (!scan_task_is_at_fault(err->code) && err->code != ERR_FILE_GONE)
                    return false;
                each->is_stuck = true;
            }
        }
    }
    return true;
}

/* A piece whose object is lost or damaged is forgotten, so that the next attempt builds it again.
 */
static bool blame(const struct piece *piece, struct db *db, struct error *err)
{
    if (piece->kind == PIECE_FILE ||
        (!scan_task_is_at_fault(err->code) && err->code != ERR_FILE_GONE))
        return false;
    db_release(db);
    if (!meta_remove_extracts(db, &piece->record.key, 1, err))
        return false;
    return fail(err, ERR_STALE, "a piece of a spliced file cannot be read; try again");
}

/* Building a sorted copy is the only use of a file's footer for which no step has wanted it. */
static bool provide(struct composition *composition, struct workspace workspace,
                    struct piece *piece, struct error *err)
{
    if (!piece->record.is_built) {
        if (piece->kind == PIECE_SORTED_COPY &&
            !load_footer(workspace.backend, &composition->source, workspace.arena, err))
            return false;
        if (!piece_build(workspace, composition->reader, piece, err))
            return blame(piece->base, workspace.db, err);
    }
    if (needs_footer(piece) && !load_footer(workspace.backend, piece, workspace.arena, err))
        return blame(piece, workspace.db, err);
    return true;
}

bool composer_finish(struct composition *composition, struct workspace workspace, struct error *err)
{
    while (composition->outcome == COMPOSING) {
        struct piece **pieces = NULL;
        size_t count = 0;

        if (!look_up(composition, 1, workspace.db, &pieces, &count, err))
            return false;
        for (size_t i = 0; i < count; i++) {
            if (provide(composition, workspace, pieces[i], err))
                continue;
            if (pieces[i]->kind != PIECE_SORTED_COPY || err->code != ERR_UNREADABLE_FILE)
                return false;
            composition->outcome = COMPOSED_EXTRACT; /* the damage may be in a hidden column */
            return true;
        }
        if (!composition_step(composition, workspace.db, err))
            return blame(composition->base, workspace.db, err);
    }
    return true;
}
