#include "read/table.h"

#include "access/confirm.h"
#include "access/masks.h"
#include "catalog/history.h"

bool read_table(struct caller *caller, const struct table *table,
                struct table_description *description, struct error *err)
{
    struct snapshot head;

    *description = (struct table_description){0};
    if (!masks_apply(caller, table, table->schema, &description->schema, err))
        return false;
    if (!(table->privileges & PRIVILEGE_SELECT))
        return true;

    if (!access_confirmed_snapshot(caller, table, POINT_HEAD, &head, err))
        return false;
    description->has_versions = true;
    description->version = head.version;
    description->oldest_version = head.horizon;
    if (table->restricted)
        return true; /* totals would tell it about rows that it may not see */

    description->has_totals = true;
    description->files = head.files;
    description->rows = head.rows;
    description->bytes = head.bytes;
    description->inline_bytes = head.inline_bytes;
    return true;
}

bool read_maintenance(struct caller *caller, const struct table *table,
                      struct maintenance_report *report, struct error *err)
{
    struct maintenance_status status;
    struct snapshot head;

    if (!access_require(caller, table, PRIVILEGE_ALTER, err))
        return false;
    if (!meta_read_maintenance(&caller->db, caller->arena, table->lineage, &status, err))
        return false;
    if (!access_confirmed_snapshot(caller, table, POINT_HEAD, &head, err))
        return false;
    *report = (struct maintenance_report){.is_paused = status.is_paused};
    if (table->restricted || !(table->privileges & PRIVILEGE_SELECT))
        return true; /* all the rest would tell it about rows that it may not see */

    report->has_details = true;
    report->status = status;
    report->files = head.files;
    report->inline_bytes = head.inline_bytes;
    return true;
}
