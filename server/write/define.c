#include "write/define.h"

#include "catalog/properties.h"
#include "store/router.h"

/* The catalog never forgets a name, so only the daemon's settings show that a store is retired. */
static bool check_choice(struct caller *caller, struct namespace_spec spec, struct error *err)
{
    if (!access_open_catalog(caller, PRIVILEGE_ADMIN, err))
        return fail_within(err, "choosing a store");
    if (!router_expects(spec.router, spec.store))
        return fail(err, ERR_INVALID_REQUEST,
                    "there is no store \"%s\" in the daemon's --stores; it has been retired, or "
                    "not yet added",
                    spec.store);
    return true;
}

bool write_create_namespace(struct caller *caller, struct namespace_spec spec, struct error *err)
{
    const struct property_change change = {.set = spec.properties};
    struct namespace_info space;

    if (!access_open_catalog(caller, PRIVILEGE_CREATE, err))
        return false;
    if (spec.store && !spec.is_for_clones && !check_choice(caller, spec, err))
        return false;
    if (!meta_create_namespace(&caller->db, spec.name, spec.store, err))
        return false;
    /* Only now, so that a client which makes sure of its namespace hears that it exists. */
    if (!caller_check_on_main(caller, "create a namespace", err))
        return false;
    if (!spec.properties)
        return true;
    if (!properties_check(caller->arena, &change, err) ||
        !access_open_namespace(caller, spec.name, PRIVILEGE_ANY, &space, err))
        return false;
    return meta_change_namespace_properties(&caller->db, space.id, &change, err);
}

bool write_rename_namespace(struct caller *caller, struct name from, struct name to,
                            struct error *err)
{
    struct namespace_info space;

    if (!caller_check_on_main(caller, "rename a namespace", err))
        return false;
    if (!access_open_namespace(caller, from, PRIVILEGE_ALTER, &space, err))
        return false;
    if (!access_open_catalog(caller, PRIVILEGE_CREATE, err))
        return false;
    return meta_rename_namespace(&caller->db, space.id, to, err);
}

bool write_namespace_properties(struct caller *caller, struct name name,
                                const struct property_change *change, struct error *err)
{
    struct namespace_info space;

    if (!caller_check_on_main(caller, "change a namespace's properties", err))
        return false;
    if (!access_open_namespace(caller, name, PRIVILEGE_ALTER, &space, err))
        return false;
    if (!properties_check(caller->arena, change, err))
        return false;
    return meta_change_namespace_properties(&caller->db, space.id, change, err);
}

bool write_drop_namespace(struct caller *caller, struct name name, struct error *err)
{
    struct namespace_info space;

    if (!caller_check_on_main(caller, "drop a namespace", err))
        return false;
    if (!access_open_namespace(caller, name, PRIVILEGE_ALTER, &space, err))
        return false;
    return meta_drop_namespace(&caller->db, space.id, err);
}

bool write_create_table(struct caller *caller, const struct table_spec *spec,
                        const struct table **table, struct error *err)
{
    return properties_check(caller->arena, &spec->properties, err) &&
           define_table(caller, spec, table, err);
}

static bool rename_table(struct caller *caller, const struct table_name *from,
                         const struct table_name *to, bool may_lift, const struct table **table,
                         struct error *err)
{
    const struct table *old;
    struct namespace_info space;

    if (!access_open_table(caller, from, PRIVILEGE_ALTER, &old, err))
        return false;
    if (!old->made_on && !caller_check_on_main(caller, "rename a table", err))
        return false;
    if (!text_is(from->space.key, to->space.key) &&
        !caller_check_on_main(caller, "move a table to another namespace", err))
        return false;
    if (!access_open_destination(caller, old, to, may_lift, &space, err))
        return false;
    if (!meta_rename_table(&caller->db, caller->principal->id, old, space.id, to->table, err))
        return false;
    return access_open_table(caller, to, PRIVILEGE_ANY, table, err);
}

bool write_rename_table(struct caller *caller, const struct table_name *from,
                        const struct table_name *to, const struct table **table, struct error *err)
{
    return rename_table(caller, from, to, false, table, err);
}

bool write_lift_table(struct caller *caller, const struct table_name *from,
                      const struct table_name *to, const struct table **table, struct error *err)
{
    return caller_check_not_replaced(caller, err) &&
           rename_table(caller, from, to, true, table, err);
}

bool write_drop_table(struct caller *caller, const struct table_name *name, int64_t *version,
                      struct error *err)
{
    const struct table *table;

    if (!access_open_table(caller, name, PRIVILEGE_ALTER, &table, err))
        return false;
    return meta_drop_table(&caller->db, caller->principal->id, table, version, err);
}

bool write_purge_table(struct caller *caller, const struct table_name *name, int64_t dropped_in,
                       int64_t *version, struct error *err)
{
    const struct table *table;

    if (!access_open_dropped_table(caller, name, dropped_in, PRIVILEGE_ADMIN, &table, err))
        return false;
    return meta_purge_table(&caller->db, caller->principal->id, table, version, err);
}
