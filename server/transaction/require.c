#include "transaction/require.h"

#include <assert.h>
#include <inttypes.h>

#include "access/confirm.h"
#include "access/masks.h"
#include "access/policies.h"
#include "transaction/probe.h"

/* A requirement on rows. One on a schema is not kept, because publishing checks the stamp. */
struct requirement {
    size_t index;
    struct working_table working; /* a copy, as it was before any operation */
    struct predicate rows;
    struct snapshot checked; /* no matching row came or went up to here */
    bool has_filter;
};

static bool conflict(int64_t version, const char *what, const struct working_table *working,
                     struct error *err)
{
    err->number = version;
    return fail(err, ERR_CONFLICT, "version %" PRId64 " changed %s \"%s\"", version, what,
                working->table.name);
}

static bool check_schema(struct caller *caller, const struct working_table *working, int64_t seen,
                         struct error *err)
{
    const struct schema *next;

    if (seen == working->table.schema->version)
        return true;
    if (seen > working->table.schema->version)
        return fail(err, ERR_INVALID_REQUEST, "the table has no \"schema_version\" %" PRId64, seen);
    if (!catalog_schema(caller->catalog, &caller->db, working->table.lineage, (int32_t)seen + 1,
                        caller->arena, &next, err))
        return false;
    return conflict(next->committed_in, "the schema of", working, err);
}

/* Finds a version between two snapshots that added or deleted a matching row, or else gives 0. */
static bool find_change(const struct search *search, struct snapshot from, struct snapshot to,
                        bool may_scan, int64_t *version, struct error *err)
{
    struct arena *batch = arena_child(search->working->arena);
    struct walk *walk = search_walk(search, search->working->arena, from, to);
    struct probe *probe;
    struct scan_task *tasks;
    size_t count;

    *version = 0;
    while (*version == 0 && !walk_is_done(walk)) {
        if (!search_next_tasks(search, walk, batch, &tasks, &count, err))
            return false;
        for (size_t i = 0; *version == 0 && i < count; i++) {
            if (!may_scan && probe_needs_scan(search, batch, &tasks[i]))
                return fail(err, ERR_STALE, "the table keeps changing; try again");
            if (!probe_tasks(search, batch, &tasks[i], 1, &probe, err))
                return false;
            if (probe->found.count > 0)
                *version = scan_task_version(&probe->found, probe->found.slices);
        }
        arena_reset(batch);
    }
    return true;
}

/* Checks what has been committed since the last check. */
static bool check_rows(struct transaction *tx, struct requirement *requirement, bool may_scan,
                       struct error *err)
{
    struct working_table *working = &requirement->working;
    const struct search search = {.tx = tx, .working = working, .rows = requirement->rows};
    const char *what = requirement->has_filter ? "rows that match the filter in" : "the rows of";
    struct snapshot head;
    int64_t version;

    if (!meta_read_snapshot(&tx->caller->db, working->table.lineage, POINT_HEAD, &head, err))
        return false;
    if (!access_confirm(tx->caller, &working->table, err))
        return false;
    if (!find_change(&search, requirement->checked, head, may_scan, &version, err))
        return false;
    requirement->checked = head;
    return version == 0 || conflict(version, what, working, err);
}

static bool require_unchanged(struct transaction *tx, const struct working_table *working,
                              int64_t since, json_t *filter, size_t index, struct error *err)
{
    struct caller *caller = tx->caller;
    struct requirement *added = ARENA_PUSH(caller->arena, tx->requirements, tx->requirement_count);

    *added =
        (struct requirement){.index = index, .working = *working, .has_filter = filter != NULL};
    if (!access_require(caller, &working->table, PRIVILEGE_SELECT, err))
        return false;
    if (!policies_admit(caller, &working->table, ROWS_TO_READ, &added->rows, err))
        return false;
    if (!masks_narrow(caller, &working->table, filter, true, &added->rows, err))
        return false;
    if (!history_changes_start(&caller->db, working->table.lineage, since, &added->checked, err))
        return false;

    /* Without a filter, the schema must be unchanged too. */
    int32_t schema_version = MIN(added->checked.schema_version, working->table.schema->version);
    if (!filter && !check_schema(caller, working, schema_version, err))
        return false;
    return check_rows(tx, added, true, err);
}

bool requirement_add(struct transaction *tx, json_t *json, size_t index, struct error *err)
{
    int64_t schema_version = 0, since = -1;
    struct table_name name;
    json_t *filter = NULL;
    struct working_table *working;
    const char *text;

    if (!json_read(
            json,
            MEMBERS({"table", .string = &text, .required = true},
                    {"schema_version", .integer = &schema_version, .min = 1, .max = INT32_MAX},
                    {"unchanged_since", .integer = &since, .max = JSON_SAFE_MAX},
                    {"filter", .any = &filter}),
            err))
        return false;
    if (since < 0 && filter)
        return fail(err, ERR_INVALID_REQUEST, "\"filter\" goes with \"unchanged_since\"");
    if (since < 0 && !schema_version)
        return fail(err, ERR_INVALID_REQUEST, "give \"schema_version\" or \"unchanged_since\"");
    if (!table_name_parse(tx->caller->arena, text, &name, err))
        return false;
    if (!transaction_open(tx, &name, PRIVILEGE_ANY, &working, err))
        return false;
    if (schema_version && !check_schema(tx->caller, working, schema_version, err))
        return false;
    return since < 0 || require_unchanged(tx, working, since, filter, index, err);
}

bool requirements_recheck(struct transaction *tx, struct error *err)
{
    assert(tx->holds_locks);
    for (size_t i = 0; i < tx->requirement_count; i++)
        if (!check_rows(tx, &tx->requirements[i], tx->is_persistent, err))
            return fail_within(err, "require[%zu]", tx->requirements[i].index);
    return true;
}
