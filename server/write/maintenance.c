#include "write/maintenance.h"

#include "metadata/maintenance.h"

bool write_pause_maintenance(struct caller *caller, const struct table *table, bool is_paused,
                             struct error *err)
{
    if (!access_require(caller, table, PRIVILEGE_ALTER, err))
        return false;
    return meta_pause_maintenance(&caller->db, table->lineage, is_paused, err);
}

bool write_force_maintenance(struct caller *caller, const struct table *table, struct error *err)
{
    if (!access_require(caller, table, PRIVILEGE_ALTER, err))
        return false;
    return meta_force_maintenance(&caller->db, table->lineage, err);
}
