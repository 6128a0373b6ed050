/* An erase: of the table that has a name, and of those that were dropped under it. */
#include "transaction/operations.h"

#include "expr/predicate.h"
#include "expr/predicate_bind.h"

enum { TO_ERASE = PRIVILEGE_SELECT | PRIVILEGE_DELETE | PRIVILEGE_ALTER };

static bool erase_in(struct step *step, struct working_table *w, json_t *filter, int64_t *deleted,
                     struct error *err)
{
    struct step delete = {
        step->tx,    step->caller,
        step->arena, step->name,
        w,           json_keep(step->arena, json_pack("{s:O}", "filter", filter))};

    if (w->table.schema != w->opened->schema || w->has_restored)
        return fail(err, ERR_INVALID_REQUEST,
                    "an erase must come before any restore or change of schema in its commit");
    if (!w->erasures)
        w->erasures = json_keep(step->arena, json_array());
    json_array_append(w->erasures, filter);
    if (!op_delete(&delete, err))
        return false;
    *deleted = delete.rows_deleted;
    return true;
}

static struct working_table *find_enrolled(const struct transaction *tx, int32_t table)
{
    for (size_t i = 0; i < tx->count; i++)
        if (tx->tables[i]->table.id == table)
            return tx->tables[i];
    return NULL;
}

/* Whatever can keep an erase from a dropped table, found out before the commit takes it on. */
static bool check_reach(const struct step *step, const struct table *table, json_t *filter,
                        struct error *err)
{
    struct predicate rows = PREDICATE_TRUE;

    if (!access_require(step->caller, table, TO_ERASE, err) ||
        !check_sees_all(&(struct working_table){.table = *table}, err) ||
        !predicate_narrow(step->arena, table->schema->root, filter, false, &rows, err))
        return false;
    if (step->tx->lease_is_clients)
        return fail(err, ERR_INVALID_REQUEST, "a commit with a lock cannot reach a dropped table");
    return step->tx->count < COMMIT_MAX_TABLES || find_enrolled(step->tx, table->id) ||
           fail(err, ERR_TOO_LARGE, "a commit has at most %d tables", COMMIT_MAX_TABLES);
}

static bool enrol_dropped(struct step *step, const struct table *table, struct working_table **w,
                          struct error *err)
{
    struct change *change;

    *w = find_enrolled(step->tx, table->id);
    if (*w)
        return true;
    if (!transaction_enrol(step->tx, &step->name, table, w, err))
        return false;
    (*w)->stays_dropped = (*w)->is_exclusive = (*w)->is_edit = true;
    buf_text(&(*w)->operations, "drop,erase"); /* see drop_table in sql/functions/tables.sql */
    return draft_change(step->tx->draft, &(*w)->table, &change, err);
}

/* Says in the result what became of each. `missed` gets the first cause for passing one over. */
static bool erase_dropped(struct step *step, json_t *filter, int64_t only, struct error *missed,
                          struct error *err)
{
    json_t *outcomes = json_keep(step->arena, json_array());
    struct table *tables;
    size_t count;

    if (!access_open_namesakes(step->caller, &step->name, &tables, &count, err))
        return false;
    for (const struct table *dropped = tables; dropped < tables + count; dropped++) {
        struct working_table *w = find_enrolled(step->tx, dropped->id);
        json_int_t version = dropped->dropped_in;
        struct error cause;
        int64_t deleted;

        if (dropped->is_purged || (only && only != version) || (w && w == step->working))
            continue;
        if (!check_reach(step, dropped, filter, &cause)) {
            json_array_append_new(
                outcomes, json_pack("{s:I, s:s}", "version", version, "missed", cause.detail));
            *missed = missed->code ? *missed : cause;
            continue;
        }
        if (!enrol_dropped(step, dropped, &w, err) || !erase_in(step, w, filter, &deleted, err))
            return fail_within(err, "the table that version %lld dropped", version);
        step->working = step->working ? step->working : w;
        json_array_append_new(outcomes, json_pack("{s:I, s:I}", "version", version, "rows_deleted",
                                                  (json_int_t)deleted));
    }
    if (json_array_size(outcomes))
        step->details = json_keep(step->arena, json_pack("{s:O}", "dropped_tables", outcomes));
    return true;
}

/* It is no failure here that no table has the name: `absent` then says so. */
static bool erase_named(struct step *step, json_t *filter, struct error *absent, struct error *err)
{
    if (transaction_open(step->tx, &step->name, TO_ERASE, &step->working, err))
        return check_sees_all(step->working, err) &&
               erase_in(step, step->working, filter, &step->rows_deleted, err);
    step->working = NULL;
    *absent = *err;
    return err->code == ERR_NOT_FOUND;
}

bool op_erase(struct step *step, struct error *err)
{
    struct error absent = {0}, missed = {0};
    int64_t only = 0;
    json_t *filter;

    if (!json_read(step->json,
                   MEMBERS({"filter", .any = &filter, .required = true},
                           {"dropped", .integer = &only, .min = 1, .max = JSON_SAFE_MAX}),
                   err))
        return false;
    if (only)
        error_set(&absent, ERR_NOT_FOUND, "no table \"%s\" was dropped at that version",
                  step->name.text);
    else if (!erase_named(step, filter, &absent, err))
        return false;
    if (!erase_dropped(step, filter, only, &missed, err))
        return false;
    if (!step->working)
        *err = missed.code ? missed : absent;
    return step->working != NULL;
}
