/* The part of open.h that opens the catalog and namespaces. */
#include "access/open.h"

bool access_open_catalog(struct caller *caller, unsigned needed, struct error *err)
{
    unsigned granted;

    if (caller->is_admin_throughout && needed == PRIVILEGE_ADMIN)
        return true;
    return meta_catalog_privileges(&caller->db, caller->principal->id, &granted, err) &&
           privileges_require(privileges_implied(granted), needed, "the catalog", err);
}

bool access_open_namespace(struct caller *caller, struct name name, unsigned needed,
                           struct namespace_info *namespace, struct error *err)
{
    bool found;

    if (!meta_find_namespace(&caller->db, caller->arena, caller->principal->id, name.key, namespace,
                             &found, err))
        return false;
    if (!found)
        return fail(err, ERR_NOT_FOUND, "there is no namespace \"%s\"", name.text);
    namespace->privileges = privileges_implied(namespace->privileges);
    return privileges_require(namespace->privileges, needed,
                              arena_printf(caller->arena, "the namespace \"%s\"", namespace->name),
                              err);
}

bool access_open_table_to_come(struct caller *caller, const struct table_name *name,
                               struct table **stand_in, struct error *err)
{
    struct namespace_info namespace;

    if (!access_open_namespace(caller, name->space, PRIVILEGE_CREATE | PRIVILEGE_APPEND, &namespace,
                               err))
        return false;
    *stand_in = ARENA_NEW(caller->arena, struct table);
    **stand_in = (struct table){.id = TABLE_TO_COME, .lineage.store_id = namespace.store_id};
    return true;
}

bool access_lock_namespace(struct caller *caller, struct name name,
                           struct namespace_info *namespace, struct error *err)
{
    if (!access_open_namespace(caller, name, PRIVILEGE_ADMIN, namespace, err))
        return false;
    if (!caller_check_on_main(caller, "change policies or masks", err))
        return false;
    if (!caller_check_not_replaced(caller, err))
        return false;
    return meta_revise_namespace(&caller->db, namespace->id, err);
}

bool access_check_may_lift(struct caller *caller, int32_t namespace_id, const char *deed,
                           struct error *err)
{
    struct governance governance;

    if (caller->is_admin_throughout)
        return true;
    if (!meta_find_governance(&caller->db, caller->principal->id, namespace_id, &governance, err))
        return false;
    if (!governance.is_governed || governance.privileges & PRIVILEGE_ADMIN)
        return true;
    return fail(err, ERR_FORBIDDEN,
                "the namespace has policies or masks, so only an admin of it can %s", deed);
}

static bool check_move(struct caller *caller, const struct table *table, int32_t to_namespace,
                       bool may_lift, struct error *err)
{
    struct move_effects effects;

    if (!meta_foresee_move(&caller->db, table->id, to_namespace, &effects, err))
        return false;
    if (effects.brings_bypass &&
        !access_check_may_lift(caller, to_namespace,
                               "move in a table that has grants of bypass_policies", err))
        return false;
    /* Even to a namespace with the same rules, since the caller may be able to drop those. */
    if (!access_check_may_lift(caller, table->namespace_id, "move a table out", err))
        return false;
    if (may_lift || !effects.lifts_rules)
        return true;
    return fail(err, ERR_INVALID_REQUEST,
                "the move would take the table from under its namespace's policies or masks; give "
                "the other namespace the same ones, or rename it with \"lift\"");
}

/* A move puts the table under another namespace's grants, which is as good as granting them. */
bool access_open_destination(struct caller *caller, const struct table *table,
                             const struct table_name *name, bool may_lift,
                             struct namespace_info *namespace, struct error *err)
{
    if (!access_open_namespace(caller, name->space, PRIVILEGE_CREATE, namespace, err))
        return false;
    if (namespace->id == table->namespace_id)
        return true;
    if (!privileges_require(table->privileges, PRIVILEGE_ADMIN,
                            "a table that is to change namespace", err))
        return false;
    return check_move(caller, table, namespace->id, may_lift, err);
}
