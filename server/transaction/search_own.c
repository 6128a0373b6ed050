/* The files that no walk of a table finds: the transaction's own, and those that it has revived. */
#include "transaction/search.h"

#include "stats/verdict.h"
#include "transaction/operations.h"

enum { INLINE_FILES_AT_ONCE = 1024 };

static bool may_hold(const struct search *search, struct arena *arena, const struct file *file)
{
    return stats_may_match(arena, &search->rows, file_statistics(file, search_needs_proof(search)));
}

/* Inline rows that the transaction wrote alike take one job, however many appends they came in. */
static bool can_join(const struct scan_task *task, const struct file_slice *slice)
{
    const struct file *first = &task->slices->file;

    return task->count < INLINE_FILES_AT_ONCE && first->is_inline && slice->file.is_inline &&
           !first->added && !slice->file.added && first->mapping == slice->file.mapping;
}

bool search_find_unwalked(const struct search *search, struct arena *arena, size_t own_files,
                          struct scan_task **tasks, size_t *count, struct error *err)
{
    const struct working_table *working = search->working;
    struct file_slice *slices = NULL, *revived = NULL;
    size_t slice_count = 0, revived_count = 0;
    struct db *db = &search->tx->caller->db;
    struct change *change;

    if (!draft_change(search->tx->draft, &working->table, &change, err) ||
        (working->has_restored &&
         !working_revived(working, db, arena, &revived, &revived_count, err)))
        return false;
    for (size_t i = 0; i < own_files; i++)
        if (may_hold(search, arena, change->files[i]))
            *ARENA_PUSH(arena, slices, slice_count) = transaction_own_slice(working, change, i);
    for (size_t i = 0; i < revived_count; i++)
        if (may_hold(search, arena, &revived[i].file))
            *ARENA_PUSH(arena, slices, slice_count) = revived[i];
    for (size_t i = 0; i < slice_count; i++) {
        if (!catalog_mapping(search->tx->caller->catalog, db, slices[i].file.mapping, arena,
                             &slices[i].mapping, err))
            return false;
        if (*count && can_join(&(*tasks)[*count - 1], &slices[i]))
            (*tasks)[*count - 1].count++;
        else
            *ARENA_PUSH(arena, *tasks, *count) = (struct scan_task){&slices[i], 1};
    }
    return true;
}
