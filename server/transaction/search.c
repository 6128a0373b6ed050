#include "transaction/search.h"

#include "access/masks.h"
#include "access/policies.h"

enum { FILES_AT_ONCE = 1024 };

bool search_init(struct search *search, struct transaction *tx, struct working_table *working,
                 json_t *filter, struct error *err)
{
    *search = (struct search){.tx = tx, .working = working};
    if (!policies_admit(tx->caller, &working->table, ROWS_TO_READ, &search->rows, err))
        return false;
    return masks_narrow(tx->caller, &working->table, filter, false, &search->rows, err);
}

bool search_needs_proof(const struct search *search)
{
    return search->working->erasures != NULL;
}

struct walk *search_walk(const struct search *search, struct arena *arena, struct snapshot from,
                         struct snapshot to)
{
    const struct table *table = &search->working->table;
    const struct walk_spec spec = {
        .backend = search->tx->draft->writer->backend,
        .lineage = table->lineage,
        .from = from,
        .to = to,
        .schemas = {table->schema->root},
        .wanted = &search->rows,
        .needs_proof = search_needs_proof(search),
    };

    return walk_new(arena, &spec, (struct scan_cursor){0});
}

bool search_next_tasks(const struct search *search, struct walk *walk, struct arena *arena,
                       struct scan_task **tasks, size_t *count, struct error *err)
{
    return walk_next(walk, &search->tx->caller->db, arena, FILES_AT_ONCE, tasks, count, err);
}
