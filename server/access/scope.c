#include "access/scope.h"

bool access_open_catalog(struct caller *caller, unsigned needed, struct error *err)
{
    unsigned granted;

    return meta_catalog_privileges(&caller->db, caller->principal->id, &granted, err) &&
           privileges_require(privileges_implied(granted), needed, "the catalog", err);
}

/* Works out what the grants imply. Loads the schema too, for as long as `home`, unless it has one.
 */
static bool complete_table(struct caller *caller, struct arena *home, struct table *table,
                           struct error *err)
{
    table->privileges = privileges_implied(table->privileges);
    if (table->privileges & PRIVILEGE_BYPASS_POLICIES)
        table->rules = table->masks = NULL;
    table->restricted = table->rules || table->masks;
    return table->schema || catalog_schema(caller->catalog, &caller->db, table->lineage,
                                           table->schema_version, home, &table->schema, err);
}

static bool find_table(struct caller *caller, const struct table_name *name, struct arena *home,
                       struct table *table, struct error *err)
{
    struct db *db = &caller->db;
    bool found;

    if (!meta_find_table(db, home, caller->principal, name, table, &found, err))
        return false;
    /* It may be in the making, at a version below one that the caller has pinned. */
    if (!found && (!meta_await_name(db, name, err) ||
                   !meta_find_table(db, home, caller->principal, name, table, &found, err)))
        return false;
    if (!found)
        return fail(err, ERR_NOT_FOUND, "there is no table \"%s\"", name->text);
    return complete_table(caller, home, table, err);
}

static bool recall_table(struct caller *caller, const struct table_name *name,
                         const struct table **table, struct error *err)
{
    struct bytes key =
        bytes_of_text(arena_printf(caller->arena, "%d %d %s.%s", caller->principal->id,
                                   caller->principal->revision, name->space.key, name->table.key));

    if (caller->optimistic && (*table = cache_get(caller->recent->tables, key, caller->arena)))
        return true;

    struct arena *home = arena_new();
    struct table *found = ARENA_NEW(home, struct table);
    if (!find_table(caller, name, home, found, err)) {
        cache_forget(caller->recent->tables, key);
        arena_free(home);
        return false;
    }
    cache_put(caller->recent->tables, key, found, home, caller->arena);
    *table = found;
    return true;
}

bool access_open_new_table(struct caller *caller, const struct table_name *name,
                           const struct schema *schema, const struct table **table,
                           struct error *err)
{
    struct table *found = ARENA_NEW(caller->arena, struct table);

    caller_note_table(caller, name->text);
    found->schema = schema;
    *table = found;
    return find_table(caller, name, caller->arena, found, err);
}

bool access_require(struct caller *caller, const struct table *table, unsigned needed,
                    struct error *err)
{
    return (table->privileges & needed) == needed ||
           privileges_require(table->privileges, needed,
                              arena_printf(caller->arena, "the table \"%s\"", table->name), err);
}

static void note_opened(struct caller *caller, const struct table *table)
{
    for (size_t i = 0; i < caller->opened_count; i++)
        if (caller->opened[i].id == table->id)
            return;
    *ARENA_PUSH(caller->arena, caller->opened, caller->opened_count) =
        (struct opened_table){table->id, table->stamp};
}

bool access_open_table(struct caller *caller, const struct table_name *name, unsigned needed,
                       const struct table **table, struct error *err)
{
    if (caller->recent)
        caller_note_table(caller, name->text);
    if (!(caller->recent ? recall_table(caller, name, table, err)
                         : access_open_new_table(caller, name, NULL, table, err)))
        return false;
    note_opened(caller, *table);
    return access_require(caller, *table, needed, err);
}

bool access_lock_table(struct caller *caller, const struct table_name *name,
                       const struct table **table, struct error *err)
{
    const struct table *before;

    if (!access_open_table(caller, name, PRIVILEGE_ADMIN, &before, err) ||
        !caller_check_not_replaced(caller, err))
        return false;
    if (!meta_lock_relation(&caller->db, before->id, err))
        return false;
    if (!access_open_table(caller, name, PRIVILEGE_ADMIN, table, err))
        return false;
    return (*table)->id == before->id || fail(err, ERR_STALE, "another table took the name");
}

bool access_open_dropped_table(struct caller *caller, const struct table_name *name,
                               int64_t dropped_in, unsigned needed, const struct table **table,
                               struct error *err)
{
    struct table *dropped;
    size_t count;

    caller_note_table(caller, name->text);
    if (!meta_find_dropped_tables(&caller->db, caller->arena, caller->principal, name, &dropped,
                                  &count, err))
        return false;
    for (struct table *found = dropped; found < dropped + count; found++) {
        if (found->is_purged || (dropped_in > 0 && found->dropped_in != dropped_in))
            continue;
        if (!complete_table(caller, caller->arena, found, err))
            return false;
        *table = found;
        note_opened(caller, found);
        return access_require(caller, found, needed, err);
    }
    return fail(err, ERR_NOT_FOUND, "no table \"%s\" was dropped%s", name->text,
                dropped_in ? " at that version" : "");
}

bool access_open_namesakes(struct caller *caller, const struct table_name *name,
                           struct table **tables, size_t *count, struct error *err)
{
    caller_note_table(caller, name->text);
    if (!meta_find_dropped_tables(&caller->db, caller->arena, caller->principal, name, tables,
                                  count, err))
        return false;
    for (size_t i = 0; i < *count; i++)
        if (!complete_table(caller, caller->arena, &(*tables)[i], err))
            return false;
    return true;
}

static bool confirm(struct caller *caller, struct opened_table table, struct error *err)
{
    int64_t stamp;

    if (!meta_current_stamp(&caller->db, caller->principal->id, table.id, &stamp, err))
        return false;
    return stamp == table.stamp ||
           fail(err, ERR_STALE, "the table or its access keeps changing; try again");
}

bool access_confirm(struct caller *caller, const struct table *table, struct error *err)
{
    return confirm(caller, (struct opened_table){table->id, table->stamp}, err);
}

bool access_confirm_opened(struct caller *caller, struct error *err)
{
    for (size_t i = 0; i < caller->opened_count; i++)
        if (!confirm(caller, caller->opened[i], err))
            return false;
    return true;
}
