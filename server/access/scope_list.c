/* Namespaces, and the listings of what a caller can see. */
#include "access/scope.h"

bool access_open_namespace(struct caller *caller, struct name name, unsigned needed,
                           struct namespace_info *space, struct error *err)
{
    bool found;

    if (!meta_find_namespace(&caller->db, caller->arena, caller->principal->id, name.key, space,
                             &found, err))
        return false;
    if (!found)
        return fail(err, ERR_NOT_FOUND, "there is no namespace \"%s\"", name.text);
    space->privileges = privileges_implied(space->privileges);
    return privileges_require(space->privileges, needed,
                              arena_printf(caller->arena, "the namespace \"%s\"", space->name),
                              err);
}

/* A move puts the table under another namespace's grants, which is as good as granting them. */
bool access_open_destination(struct caller *caller, const struct table *table,
                             const struct table_name *name, struct namespace_info *space,
                             struct error *err)
{
    if (!access_open_namespace(caller, name->space, PRIVILEGE_CREATE, space, err))
        return false;
    return space->id == table->namespace_id ||
           privileges_require(table->privileges, PRIVILEGE_ADMIN,
                              "a table that is to change namespace", err);
}

bool access_list_namespaces(struct caller *caller, struct page *page,
                            struct namespace_info **spaces, struct error *err)
{
    if (!meta_list_namespaces(&caller->db, caller->arena, caller->principal->id, page, spaces, err))
        return false;
    for (struct namespace_info *space = *spaces; space < *spaces + page->count; space++)
        space->privileges = privileges_implied(space->privileges);
    return true;
}

bool access_list_tables(struct caller *caller, int32_t space, struct page *page,
                        struct listed_table **tables, struct error *err)
{
    return meta_list_tables(&caller->db, caller->arena, caller->principal->id, space, page, tables,
                            err);
}

bool access_list_dropped_tables(struct caller *caller, int32_t space, struct page *page,
                                struct listed_table **tables, struct error *err)
{
    return meta_list_dropped_tables(&caller->db, caller->arena, caller->principal->id, space, page,
                                    tables, err);
}
