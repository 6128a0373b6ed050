#include "access/confirm.h"

#include "catalog/history.h"

static bool compare_stamps(int64_t opened, int64_t current, struct error *err)
{
    return current == opened ||
           fail(err, ERR_STALE, "the table or its access keeps changing; try again");
}

static bool confirm_stamp(struct caller *caller, struct opened_table table, struct error *err)
{
    int64_t stamp;

    return meta_current_stamp(&caller->db, caller->principal->id, table.id, &stamp, err) &&
           compare_stamps(table.stamp, stamp, err);
}

bool access_confirm(struct caller *caller, const struct table *table, struct error *err)
{
    return confirm_stamp(caller, (struct opened_table){table->id, table->stamp}, err);
}

bool access_confirm_opened(struct caller *caller, struct error *err)
{
    for (size_t i = 0; i < caller->opened_count; i++)
        if (!confirm_stamp(caller, caller->opened[i], err))
            return false;
    return true;
}

bool access_confirmed_snapshot(struct caller *caller, const struct table *table, struct point at,
                               struct snapshot *snapshot, struct error *err)
{
    struct db *db = &caller->db;
    int64_t stamp;

    if (!point_is_head(at))
        return history_snapshot(db, table->lineage, at, snapshot, err) &&
               access_confirm(caller, table, err);
    if (!meta_read_head(db, table->lineage, caller->principal->id, snapshot, &stamp, err))
        return false;
    return history_check_exists(at, snapshot, err) && compare_stamps(table->stamp, stamp, err);
}
