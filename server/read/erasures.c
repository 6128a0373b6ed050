#include "read/erasures.h"

#include "access/confirm.h"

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

/* Another table's policies must not keep the caller from the current one's erasures. */
static void add_namesake(struct caller *caller, struct erasure_scope *scope,
                         const struct table *table, struct error *refusal)
{
    if (access_require(caller, table, NEEDED, refusal) && (!table->restricted || !scope->current))
        add_table(caller->arena, scope, table);
}

static bool add_branch_namesakes(struct caller *caller, const struct table_name *name,
                                 struct erasure_scope *scope, struct error *err)
{
    struct erased_table *made;
    const struct table *table;
    size_t count;

    if (!meta_list_branch_namesakes(&caller->db, caller->arena, caller->principal->id, name, &made,
                                    &count, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!access_open_lineage(caller, made[i].lineage.id, 0, &table, err))
            return false;
        add_namesake(caller, scope, table, err);
    }
    return true;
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
    if (!caller->branch.key) {
        for (size_t i = 0; i < count; i++)
            add_namesake(caller, found, &dropped[i], err);
        if (!add_branch_namesakes(caller, name, found, err))
            return false;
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

static bool add_status(struct caller *caller, struct erased_table *table, struct error *err)
{
    struct page page = {arena_printf(caller->arena, "%lld", (long long)table->version + 1), 1};
    struct erasure_status *status;

    if (!meta_list_erasures(&caller->db, caller->arena, (struct lineage_ids){&table->lineage.id, 1},
                            &page, &status, err))
        return false;
    table->status = page.count ? status : NULL;
    return true;
}

bool read_subject_erasure(struct caller *caller, struct name space, const char *id,
                          struct subject_erasure *erasure, struct error *err)
{
    struct namespace_info info;

    if (!access_open_namespace(caller, space, NEEDED, &info, err))
        return false;
    if (!meta_find_subject_erasure(&caller->db, caller->arena, caller->principal->id, info.id, id,
                                   erasure, err))
        return false;

    bool sees_all = erasure->principal_id == caller->principal->id ||
                    info.privileges & (PRIVILEGE_ADMIN | PRIVILEGE_BYPASS_POLICIES);
    for (size_t i = 0; i < erasure->table_count; i++) {
        struct erased_table *table = &erasure->tables[i];

        if (table->is_open && table->version && !add_status(caller, table, err))
            return false;
        if (!sees_all) {
            table->detail = NULL;
            table->rows_deleted = ROWS_WITHHELD;
        }
    }
    return true;
}

bool read_subject_erasures(struct caller *caller, struct name space, struct page *page,
                           struct subject_erasure **erasures, struct error *err)
{
    struct namespace_info info;

    return access_open_namespace(caller, space, NEEDED, &info, err) &&
           meta_list_subject_erasures(&caller->db, caller->arena, info.id, page, erasures, err);
}
