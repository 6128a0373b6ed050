#include "read/erasures.h"

enum { NEEDED = PRIVILEGE_SELECT | PRIVILEGE_ALTER };

struct erasure_scope {
    struct lineage_ids lineages;
    const struct table *current; /* the table that has the name, or NULL */
    bool is_restricted;
};

static void add_table(struct arena *arena, struct erasure_scope *scope, const struct table *table)
{
    lineage_ids_add(arena, &scope->lineages, table->lineage);
    scope->is_restricted |= table->restricted;
}

bool read_erasure_scope(struct caller *caller, const struct table_name *name,
                        const struct erasure_scope **scope, struct error *err)
{
    struct erasure_scope *found = ARENA_NEW(caller->arena, struct erasure_scope);
    const struct table *current;
    struct table *dropped;
    size_t count;

    if (!access_open_namesakes(caller, name, &dropped, &count, err))
        return false;
    if (access_open_table(caller, name, NEEDED, &current, err)) {
        found->current = current;
        add_table(caller->arena, found, current);
    } else if (err->code != ERR_NOT_FOUND) {
        return false;
    }
    for (const struct table *table = dropped; table < dropped + count; table++) {
        if (!access_require(caller, table, NEEDED, err))
            continue;
        /* A dropped table's policies must not keep the caller from the current one's erasures. */
        if (!table->restricted || !found->current)
            add_table(caller->arena, found, table);
    }
    if (found->lineages.count == 0)
        return false; /* with the last refusal */
    *scope = found;
    return true;
}

bool read_erasures(struct caller *caller, const struct erasure_scope *scope, struct page *page,
                   struct erasure_status **erasures, struct error *err)
{
    if (!meta_list_erasures(&caller->db, caller->arena, scope->lineages, page, erasures, err))
        return false;
    if (scope->current && !access_confirm(caller, scope->current, err))
        return false;
    if (scope->is_restricted && page->count > 0)
        return fail(err, ERR_FORBIDDEN, "under policies or masks, erasures take bypass_policies");
    return true;
}
