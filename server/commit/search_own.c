/* The files that no walk of a table finds: the transaction's own, and those that it has revived. */
#include "commit/search.h"

#include "commit/operations.h"
#include "stats/verdict.h"

enum { INLINE_FILES_AT_ONCE = 1024 };

static bool may_hold(const struct search *search, struct arena *arena, const struct file *file)
{
    return stats_may_match(arena, &search->rows, file_statistics(file, search_needs_proof(search)));
}

/* Inline rows that the transaction wrote alike take one job, however many appends they came in. */
static bool can_join(const struct unit *unit, const struct piece *piece)
{
    const struct file *first = &unit->pieces->file;

    return unit->count < INLINE_FILES_AT_ONCE && first->is_inline && piece->file.is_inline &&
           !first->added && !piece->file.added && first->mapping == piece->file.mapping;
}

bool search_find_unwalked(const struct search *search, struct db *db, size_t own_files,
                          struct unit **units, size_t *count, struct error *err)
{
    const struct working *working = search->working;
    struct piece *pieces = NULL, *revived = NULL;
    size_t piece_count = 0, revived_count = 0;
    struct change *change;

    if (!draft_change(search->tx->draft, &working->table, &change, err) ||
        (working->has_restored && !working_revived(working, db, &revived, &revived_count, err)))
        return false;
    for (size_t i = 0; i < own_files; i++)
        if (may_hold(search, db->arena, change->files[i]))
            *ARENA_PUSH(db->arena, pieces, piece_count) = transaction_own_piece(working, change, i);
    for (size_t i = 0; i < revived_count; i++)
        if (may_hold(search, db->arena, &revived[i].file))
            *ARENA_PUSH(db->arena, pieces, piece_count) = revived[i];
    for (size_t i = 0; i < piece_count; i++) {
        if (!catalog_mapping(search->tx->caller->catalog, db, pieces[i].file.mapping, db->arena,
                             &pieces[i].mapping, err))
            return false;
        if (*count && can_join(&(*units)[*count - 1], &pieces[i]))
            (*units)[*count - 1].count++;
        else
            *ARENA_PUSH(db->arena, *units, *count) = (struct unit){&pieces[i], 1};
    }
    return true;
}
