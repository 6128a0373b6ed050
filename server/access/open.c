#include "access/open.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

#include "access/branches.h"
#include "access/governors.h"

/* Works out what the grants imply. If the table has no schema yet, this loads it for `home`. */
static bool complete_table(struct caller *caller, struct arena *home, struct table *table,
                           struct error *err)
{
    table->privileges = privileges_implied(table->privileges);
    if (table->privileges & PRIVILEGE_BYPASS_POLICIES)
        table->rules = table->masks = NULL;
    if (table->is_governed && !governors_apply(caller, home, table, err))
        return false;
    table->restricted = table->rules || table->masks;
    if (table->schema)
        return true;
    if (!catalog_schema(caller->catalog, &caller->db, table->lineage, table->schema_version, home,
                        &table->schema, err))
        return false;
    /* A new column must not get an id that a branch or a clone has given to another. */
    if (table->schema->last_column_id < table->last_column_id) {
        struct schema *raised = arena_copy(home, table->schema, sizeof(*raised));

        raised->last_column_id = table->last_column_id;
        table->schema = raised;
    }
    return true;
}

/* Tables and views share their names, so the error says if the other kind has this one. */
static bool refuse_absent(struct caller *caller, const char *wanted, const struct table_name *name,
                          struct error *err)
{
    const char *kind;

    if (!meta_relation_kind(&caller->db, caller->arena, caller->principal->id, name, &kind, err))
        return false;
    if (!*kind || strcmp(kind, wanted) == 0)
        return fail(err, ERR_NOT_FOUND, "there is no %s \"%s\"", wanted, name->text);
    return fail(err, ERR_NOT_FOUND, "there is no %s \"%s\"; that is a %s", wanted, name->text,
                kind);
}

static bool find_on_main(struct caller *caller, const struct table_name *name, struct arena *home,
                         struct table *table, struct error *err)
{
    struct db *db = &caller->db;
    bool found;

    if (!meta_find_table(db, home, caller->principal, name, table, &found, err))
        return false;
    if (!found) {
        /* A transaction may still be creating it, at a version below one that the caller holds. */
        if (!meta_await_name(db, name, err))
            return false;
        if (!meta_find_table(db, home, caller->principal, name, table, &found, err))
            return false;
    }
    if (!found)
        return refuse_absent(caller, "table", name, err);
    return complete_table(caller, home, table, err);
}

static bool find_table(struct caller *caller, const struct table_name *name, struct arena *home,
                       struct table *table, struct error *err)
{
    struct name_on_branch on_branch = {0};
    bool found = false;

    if (caller->branch.key && !meta_find_on_branch(&caller->db, home, caller->principal->id,
                                                   caller->branch, name, &on_branch, err))
        return false;
    if (!on_branch.is_covered)
        return find_on_main(caller, name, home, table, err);
    if (on_branch.lineage && !meta_find_lineage_table(&caller->db, home, caller->principal,
                                                      on_branch.lineage, table, &found, err))
        return false;
    if (!found || table->is_purged)
        return refuse_absent(caller, "table", name, err);
    table->name = on_branch.name;
    return complete_table(caller, home, table, err);
}

/* The table lasts as long as the caller's arena. `schema` is NULL unless it is not yet stored. */
static bool find_uncached(struct caller *caller, const struct table_name *name,
                          const struct schema *schema, const struct table **table,
                          struct error *err)
{
    struct table *found = ARENA_NEW(caller->arena, struct table);

    found->schema = schema;
    *table = found;
    return find_table(caller, name, caller->arena, found, err);
}

/*
 * An optimistic caller takes what the cache has. Any other reads the database, and corrects the
 * cache. An entry is one principal's view of a table, so the key names both, the branch and the
 * server.
 */
static bool find_through_cache(struct caller *caller, const struct table_name *name,
                               const struct table **table, struct error *err)
{
    struct cache *cache = caller->recent->tables;
    struct bytes key = bytes_of_text(
        arena_printf(caller->arena, "%" PRId64 " %d %d %s.%s\n%s", caller->server,
                     caller->principal->id, caller->principal->revision, name->space.key,
                     name->table.key, caller->branch.key ? caller->branch.key : ""));

    if (caller->optimistic) {
        *table = cache_get(cache, key, caller->arena);
        if (*table)
            return true;
    }

    struct arena *home = arena_new();
    struct table *found = ARENA_NEW(home, struct table);
    if (!find_table(caller, name, home, found, err)) {
        cache_forget(cache, key);
        arena_free(home);
        return false;
    }
    cache_put(cache, key, found, home, caller->arena);
    *table = found;
    return true;
}

bool access_open_new_table(struct caller *caller, const struct table_name *name,
                           const struct schema *schema, const struct table **table,
                           struct error *err)
{
    caller_note_table(caller, name->text);
    return find_uncached(caller, name, schema, table, err);
}

bool access_require(struct caller *caller, const struct table *table, unsigned needed,
                    struct error *err)
{
    const unsigned writes = PRIVILEGE_APPEND | PRIVILEGE_DELETE | PRIVILEGE_ALTER;
    bool is_off_branch = caller->branch.key && table->lineage.id && !table->lineage.fork.branch_id;

    if ((table->privileges & needed) == needed)
        return !(is_off_branch && needed & writes) || access_refuse_off_branch(caller, err);
    if (table->lacks_source && needed & PRIVILEGE_SELECT)
        return fail(err, ERR_FORBIDDEN,
                    "\"%s\" is a clone, and you lack the select privilege on its source",
                    table->name);
    return privileges_require(table->privileges, needed,
                              arena_printf(caller->arena, "the table \"%s\"", table->name), err);
}

/* The first stamp is the one that is kept, so that any change since then is noticed. */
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
    assert(caller->principal);
    assert(caller->recent || !caller->optimistic);
    caller_note_table(caller, name->text);

    bool is_found = caller->recent ? find_through_cache(caller, name, table, err)
                                   : find_uncached(caller, name, NULL, table, err);
    if (!is_found)
        return false;
    assert((*table)->schema);
    assert((*table)->restricted == ((*table)->rules || (*table)->masks));
    note_opened(caller, *table);
    return access_require(caller, *table, needed, err);
}

/* The table is opened twice: to check the caller before it may lock, and to read it locked. */
bool access_hold_table(struct caller *caller, const struct table_name *name, unsigned needed,
                       const struct table **table, struct error *err)
{
    const struct table *before;

    assert(!caller->optimistic);
    if (!access_open_table(caller, name, needed, &before, err))
        return false;
    if (!meta_lock_relation(&caller->db, before->id, err))
        return false;
    if (!access_open_table(caller, name, needed, table, err))
        return false;
    return (*table)->id == before->id || fail(err, ERR_STALE, "another table took the name");
}

bool access_lock_table(struct caller *caller, const struct table_name *name,
                       const struct table **table, struct error *err)
{
    if (!access_hold_table(caller, name, PRIVILEGE_ADMIN, table, err))
        return false;
    /* They hold on main too, where they must fit the columns. */
    if (!(*table)->made_on && !caller_check_on_main(caller, "change policies or masks", err))
        return false;
    return caller_check_not_replaced(caller, err);
}

bool access_open_lineage(struct caller *caller, int32_t lineage, unsigned needed,
                         const struct table **table, struct error *err)
{
    struct table *opened = ARENA_NEW(caller->arena, struct table);
    bool found;

    if (!meta_find_lineage_table(&caller->db, caller->arena, caller->principal, lineage, opened,
                                 &found, err))
        return false;
    if (!found)
        return fail(err, ERR_NOT_FOUND, "there is no such table");
    if (!complete_table(caller, caller->arena, opened, err))
        return false;
    *table = opened;
    caller_note_table(caller, opened->name);
    note_opened(caller, opened);
    return access_require(caller, opened, needed, err);
}

bool access_open_dropped_table(struct caller *caller, const struct table_name *name,
                               int64_t dropped_in, unsigned needed, const struct table **table,
                               struct error *err)
{
    struct table *dropped;
    size_t count;

    caller_note_table(caller, name->text);
    if (!caller_check_on_main(caller, "reach a dropped table", err))
        return false;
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

bool access_require_on_view(struct caller *caller, const struct view *view, unsigned needed,
                            struct error *err)
{
    if (needed & PRIVILEGE_ALTER && !caller_check_on_main(caller, "change a view", err))
        return false;
    return privileges_require(view->privileges, needed,
                              arena_printf(caller->arena, "the view \"%s\"", view->name), err);
}

bool access_open_view(struct caller *caller, const struct table_name *name, unsigned needed,
                      const struct view **view, struct error *err)
{
    struct view *opened = ARENA_NEW(caller->arena, struct view);
    bool found;

    caller_note_table(caller, name->text);
    if (!meta_find_view(&caller->db, caller->arena, caller->principal->id, name, opened, &found,
                        err))
        return false;
    if (!found)
        return refuse_absent(caller, "view", name, err);
    opened->privileges = privileges_implied(opened->privileges);
    *view = opened;
    return access_require_on_view(caller, opened, needed, err);
}

/* Like a table, it is opened before the lock and again under it. */
bool access_lock_view(struct caller *caller, const struct table_name *name, unsigned needed,
                      const struct view **view, struct error *err)
{
    const struct view *before;

    if (!access_open_view(caller, name, needed, &before, err))
        return false;
    if (!meta_lock_view(&caller->db, before->id, err))
        return false;
    if (!access_open_view(caller, name, needed, view, err))
        return false;
    return (*view)->id == before->id || fail(err, ERR_STALE, "another view took the name");
}

bool access_is_view(struct caller *caller, const struct table_name *name, bool *is_view,
                    struct error *err)
{
    const char *kind;

    if (!meta_relation_kind(&caller->db, caller->arena, caller->principal->id, name, &kind, err))
        return false;
    *is_view = strcmp(kind, "view") == 0;
    return true;
}
