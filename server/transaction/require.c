/* What a commit asks to have stayed as it was, beyond what snapshot isolation gives. */
#include "transaction/operations.h"

#include <inttypes.h>

#include "access/masks.h"
#include "access/policies.h"
#include "transaction/search.h"

struct requirement {
    size_t index;
    struct working_table table; /* as it was before any operation */
    struct predicate rows;
    struct snapshot checked; /* no matching row came or went up to here */
    bool has_filter;
};

static bool conflict(int64_t version, const char *what, const struct working_table *w,
                     struct error *err)
{
    err->number = version;
    return fail(err, ERR_CONFLICT, "version %" PRId64 " changed %s \"%s\"", version, what,
                w->table.name);
}

static bool check_schema(struct caller *caller, const struct working_table *w, int64_t seen,
                         struct error *err)
{
    const struct schema *next;

    if (seen > w->table.schema->version)
        return fail(err, ERR_INVALID_REQUEST, "the table has no \"schema_version\" %" PRId64, seen);
    return seen == w->table.schema->version ||
           (catalog_schema(caller->catalog, &caller->db, w->table.lineage, (int32_t)seen + 1,
                           caller->arena, &next, err) &&
            conflict(next->committed_in, "the schema of", w, err));
}

static bool check_rows(struct transaction *tx, struct requirement *r, bool may_scan,
                       struct error *err)
{
    const struct search search = {tx, &r->table, r->rows};
    struct snapshot head;
    int64_t version;

    if (!meta_read_snapshot(&tx->caller->db, r->table.table.lineage, POINT_HEAD, &head, err) ||
        !access_confirm(tx->caller, &r->table.table, err) ||
        !search_changes(&search, r->checked, head, may_scan, &version, err))
        return false;
    r->checked = head;
    return version == 0 ||
           conflict(version, r->has_filter ? "rows that match the filter in" : "the rows of",
                    &r->table, err);
}

static bool require_unchanged(struct transaction *tx, const struct working_table *w, int64_t since,
                              json_t *filter, size_t index, struct error *err)
{
    struct caller *caller = tx->caller;
    struct requirement *r = ARENA_PUSH(caller->arena, tx->requirements, tx->requirement_count);

    *r = (struct requirement){index, *w, .has_filter = filter != NULL};
    return access_require(caller, &w->table, PRIVILEGE_SELECT, err) &&
           policies_admit(caller, &w->table, ROWS_TO_READ, &r->rows, err) &&
           masks_narrow(caller, &w->table, filter, true, &r->rows, err) &&
           meta_read_snapshot(&caller->db, w->table.lineage, POINT_VERSION(since), &r->checked,
                              err) &&
           (filter ||
            check_schema(caller, w, MIN(r->checked.schema_version, w->table.schema->version),
                         err)) &&
           check_rows(tx, r, true, err);
}

static bool require(struct transaction *tx, json_t *json, size_t index, struct error *err)
{
    int64_t schema_version = 0, since = -1;
    struct table_name name;
    json_t *filter = NULL;
    struct working_table *w;
    const char *text;

    if (!json_read(
            json,
            MEMBERS({"table", .string = &text, .required = true},
                    {"schema_version", .integer = &schema_version, .min = 1, .max = INT32_MAX},
                    {"unchanged_since", .integer = &since, .max = JSON_SAFE_MAX},
                    {"filter", .any = &filter}),
            err))
        return false;
    if (since < 0 && (filter || !schema_version))
        return fail(err, ERR_INVALID_REQUEST, "%s",
                    filter ? "\"filter\" goes with \"unchanged_since\""
                           : "give \"schema_version\" or \"unchanged_since\"");
    return table_name_parse(tx->caller->arena, text, &name, err) &&
           transaction_open(tx, &name, PRIVILEGE_ANY, &w, err) &&
           (!schema_version || check_schema(tx->caller, w, schema_version, err)) &&
           (since < 0 || require_unchanged(tx, w, since, filter, index, err));
}

bool transaction_require(struct transaction *tx, const json_t *requirements, struct error *err)
{
    for (size_t i = 0; i < json_array_size(requirements); i++)
        if (!require(tx, json_array_get(requirements, i), i, err))
            return fail_within(err, "require[%zu]", i);
    return true;
}

/* A change of schema needs no look: it changes the stamp, which publishing has checked. */
bool recheck_requirements(struct transaction *tx, struct error *err)
{
    for (size_t i = 0; i < tx->requirement_count; i++)
        if (!check_rows(tx, &tx->requirements[i], tx->is_persistent, err))
            return fail_within(err, "require[%zu]", tx->requirements[i].index);
    return true;
}
