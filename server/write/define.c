#include "write/define.h"

bool define_namespace(struct caller *caller, struct name name, struct error *err)
{
    return access_open_catalog(caller, PRIVILEGE_CREATE, err) &&
           meta_create_namespace(&caller->db, name, err);
}

bool rename_namespace(struct caller *caller, struct name from, struct name to, struct error *err)
{
    struct namespace_info space;

    return access_open_namespace(caller, from, PRIVILEGE_ALTER, &space, err) &&
           access_open_catalog(caller, PRIVILEGE_CREATE, err) &&
           meta_rename_namespace(&caller->db, space.id, to, err);
}

bool drop_namespace(struct caller *caller, struct name name, struct error *err)
{
    struct namespace_info space;

    return access_open_namespace(caller, name, PRIVILEGE_ALTER, &space, err) &&
           meta_drop_namespace(&caller->db, space.id, err);
}

bool rename_table(struct caller *caller, const struct table_name *from, const struct table_name *to,
                  const struct table **table, struct error *err)
{
    const struct table *old;
    struct namespace_info space;

    return access_open_table(caller, from, PRIVILEGE_ALTER, &old, err) &&
           access_open_destination(caller, old, to, &space, err) &&
           meta_rename_table(&caller->db, caller->principal->id, old, space.id, to->table, err) &&
           access_open_table(caller, to, PRIVILEGE_ANY, table, err);
}

bool drop_table(struct caller *caller, const struct table_name *name, int64_t *version,
                struct error *err)
{
    const struct table *table;

    return access_open_table(caller, name, PRIVILEGE_ALTER, &table, err) &&
           meta_drop_table(&caller->db, caller->principal->id, table, version, err);
}

bool purge_table(struct caller *caller, const struct table_name *name, int64_t dropped_in,
                 int64_t *version, struct error *err)
{
    const struct table *table;

    return access_open_dropped_table(caller, name, dropped_in, PRIVILEGE_ADMIN, &table, err) &&
           meta_purge_table(&caller->db, caller->principal->id, table, version, err);
}
