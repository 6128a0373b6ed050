#include "read/diff.h"

#include "access/branches.h"
#include "access/confirm.h"
#include "access/masks.h"
#include "catalog/options.h"
#include "catalog/schema_changes.h"
#include "metadata/settings.h"
#include "plan/plan.h"

enum { FILES_AT_ONCE = 4096 };

struct diff_progress {
    struct read_context *context;
    struct changed_table *candidates;
    size_t count, next;

    struct arena *scratch; /* reset for each table */
    struct table_diff current;
    struct plan *probe; /* NULL, or the net feed that shows whether `current` is listed */
};

bool read_diff(struct read_context *context, struct name branch, struct page page,
               struct branch_diff *diff, struct error *err)
{
    struct caller *caller = context->caller;
    struct diff_progress *progress = ARENA_NEW(caller->arena, struct diff_progress);

    *progress = (struct diff_progress){context, .scratch = arena_child(caller->arena)};
    *diff = (struct branch_diff){.page = page, .progress = progress};
    return access_open_branch(caller, branch, PRIVILEGE_ANY, &diff->branch, err) &&
           meta_list_changed_tables(&caller->db, caller->arena, diff->branch.id, page.after,
                                    &progress->candidates, &progress->count, err);
}

static bool count_rows(struct diff_progress *progress, const struct table *table,
                       const struct snapshot *head, struct error *err)
{
    const struct walk_spec spec = {.backend = progress->context->backend,
                                   .lineage = table->lineage,
                                   .from = walk_fork_point(table->lineage),
                                   .to = *head,
                                   .schemas = {table->schema->root},
                                   .wanted = &PREDICATE_TRUE,
                                   .is_net = true};
    struct walk *walk = walk_new(progress->scratch, &spec, (struct scan_cursor){0});
    struct arena *batch = arena_child(progress->scratch);
    struct table_diff *diff = &progress->current;

    while (!walk_is_done(walk)) {
        struct scan_task *tasks = NULL;
        size_t count;

        if (!walk_next(walk, &progress->context->caller->db, batch, FILES_AT_ONCE, &tasks, &count,
                       err))
            return false;
        for (size_t i = 0; i < count; i++)
            *(tasks[i].position.change == CHANGE_ADDED ? &diff->rows_added : &diff->rows_deleted) +=
                scan_task_rows(&tasks[i]);
        arena_reset(batch);
    }
    return true;
}

/* A table that the branch has made had no column at the base. */
static bool compare_schemas(struct caller *caller, const struct table *table,
                            struct table_diff *diff, struct error *err)
{
    const struct schema *before = &(struct schema){.root = &(struct column){0}}, *after;

    if (!diff->table->is_created) {
        if (!catalog_schema(caller->catalog, &caller->db, table->lineage,
                            diff->table->base_schema_version, caller->arena, &before, err))
            return false;
        /* That all its columns are hidden is no failure here. */
        if (!masks_apply(caller, table, before, &before, err) && err->code != ERR_FORBIDDEN)
            return false;
    }
    if (!masks_apply(caller, table, table->schema, &after, err) && err->code != ERR_FORBIDDEN)
        return false;
    json_array_extend(diff->definition,
                      json_keep(caller->arena, schema_changes(caller->arena, before, after)));
    return true;
}

static bool differ(const json_t *a, const json_t *b)
{
    return a != b && !json_equal(a, b);
}

static bool compare_settings(struct diff_progress *progress, const struct table *table,
                             struct error *err)
{
    struct db *db = &progress->context->caller->db;
    json_t *changes = progress->current.definition;
    struct settings before, after;

    if (!meta_read_first_settings(db, progress->scratch, table->lineage, &before, err) ||
        !meta_read_settings(db, progress->scratch, table->lineage, &after, err))
        return false;
    if (!table_options_equal(&before.options, &after.options))
        json_array_append_new(changes, json_pack("{s:s, s:o, s:o}", "change", "options", "from",
                                                 table_options_to_json(&before.options), "to",
                                                 table_options_to_json(&after.options)));
    /* These may be about columns that are hidden. */
    if (!table->masks && (differ(before.properties, after.properties) ||
                          differ(before.write_layout, after.write_layout)))
        json_array_append_new(changes, json_pack("{s:s}", "change", "properties"));
    return true;
}

static bool begin_probe(struct diff_progress *progress, const struct table *table,
                        const struct snapshot *head, struct error *err)
{
    const struct plan_query query = {.table = table,
                                     .at = POINT_VERSION(head->version),
                                     .is_feed = true,
                                     .is_net = true,
                                     .enough_rows = 1,
                                     .terms.accepts_deletes = true,
                                     .arena = progress->scratch};

    progress->probe = ARENA_NEW(progress->scratch, struct plan);
    return plan_begin(progress->context->backend, progress->context->caller, &query,
                      progress->probe, err);
}

/* Sets `differs`, or else leaves that to a probe. */
static bool compare(struct diff_progress *progress, const struct table *table, bool *differs,
                    struct error *err)
{
    struct caller *caller = progress->context->caller;
    struct table_diff *diff = &progress->current;
    struct snapshot head;

    if (!access_confirmed_snapshot(caller, table, POINT_HEAD, &head, err))
        return false;
    if (!compare_schemas(caller, table, diff, err) || !compare_settings(progress, table, err))
        return false;
    *differs = diff->table->is_created || json_array_size(diff->definition) > 0;
    if (*differs && table->restricted)
        return true;
    if (!count_rows(progress, table, &head, err))
        return false;
    if (diff->rows_added + diff->rows_deleted == 0)
        return true;
    *differs = !table->restricted;
    return *differs || begin_probe(progress, table, &head, err);
}

/* A page is full only when one more table would be listed, so its cursor betrays no other. */
static void list_current(struct branch_diff *diff)
{
    struct page *page = &diff->page;

    if (page->count == page->size) {
        page->next = diff->tables[page->count - 1].table->sort_key;
        diff->is_done = true;
    } else {
        *ARENA_PUSH(diff->progress->context->caller->arena, diff->tables, page->count) =
            diff->progress->current;
    }
}

/* A table that the caller cannot read is left out. */
static bool is_unreadable(const struct error *err)
{
    return err->code == ERR_NOT_FOUND || err->code == ERR_FORBIDDEN;
}

static bool take_candidate(struct branch_diff *diff, struct error *err)
{
    struct diff_progress *progress = diff->progress;
    struct caller *caller = progress->context->caller;
    const struct changed_table *candidate = &progress->candidates[progress->next++];
    const struct table *table;
    bool differs = true;

    arena_reset(progress->scratch);
    if (!access_open_lineage(caller, candidate->lineage, PRIVILEGE_SELECT, &table, err))
        return is_unreadable(err);
    progress->current = (struct table_diff){
        .table = candidate,
        .has_counts = !table->restricted,
        .rows_deleted = candidate->is_dropped ? candidate->base_rows : 0,
        .definition = json_keep(caller->arena, json_array()),
    };
    if (!candidate->is_dropped && !compare(progress, table, &differs, err)) {
        progress->probe = NULL;
        return err->code == ERR_FORBIDDEN; /* it may see no column */
    }
    if (differs)
        list_current(diff);
    return true;
}

bool read_diff_advance(struct branch_diff *diff, struct error *err)
{
    struct diff_progress *progress = diff->progress;
    const struct read_context *context = progress->context;

    while (!diff->is_done) {
        struct plan *probe = progress->probe;

        if (probe) {
            bool sees_all = predicate_is_true(&probe->reader.visibility.rows);

            if (!sees_all && !plan_advance(probe, context->caller, context->latch, err))
                return false;
            if (!sees_all && !probe->is_done)
                return true;
            if (sees_all || probe->count > 0)
                list_current(diff);
            progress->probe = NULL;
        } else if (progress->next == progress->count) {
            diff->is_done = true;
        } else if (!take_candidate(diff, err)) {
            return false;
        }
    }
    return true;
}
