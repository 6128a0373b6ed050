#include "plan/plan.h"

#include <inttypes.h>

#include "access/masks.h"
#include "base/metrics.h"
#include "stats/verdict.h"

/* After this long a page ends with what it has. */
#define PAGE_TIME (2 * SECOND)

enum { MIN_BATCH = 64, MAX_BATCH = 4096 };

/* How far a plan has come. It takes one batch of candidates at a time. */
struct progress {
    struct walk *walk;
    struct plan_query query;
    int64_t deadline, rows;
    struct arena *batch;
    struct candidate *candidates;
    size_t count, taken;
    bool has_advanced; /* a page that ended now would not begin the same work again */
};

static bool find_range(struct db *db, const struct plan_query *query, struct walk_spec *spec,
                       struct error *err)
{
    if ((query->is_feed &&
         !history_state(db, spec->table, POINT_VERSION(query->from), &spec->from, err)) ||
        !history_snapshot(db, spec->table, query->at, &spec->to, err))
        return false;
    if (!query->is_feed)
        spec->from = walk_origin(&spec->to);
    else if (query->at.has_version && spec->to.version < query->from)
        return fail(err, ERR_INVALID_REQUEST, "\"to\" cannot be below \"from\"");
    spec->to.version = MAX(spec->to.version, spec->from.version);
    return true;
}

/* The filter is in the names of the version that is read. Policies are in today's. */
static bool build_view(struct caller *caller, const struct plan_query *query,
                       int32_t schema_version, struct view *view, struct error *err)
{
    const struct table *table = query->table;
    const struct schema *schema;

    if (!catalog_schema(caller->catalog, &caller->db, table->id, schema_version, caller->arena,
                        &schema, err) ||
        !masks_apply(caller, table, schema, &schema, err) ||
        !policies_sight(caller, table, &view->sight, err))
        return false;
    view->principal = caller->principal->id;
    view->recipe =
        (struct extract_recipe){table->id, schema->root, table->schema->root, &view->sight.rows};
    view->recipe.digest = extract_recipe_digest(caller->arena, &view->recipe);
    view->accepts_mappings = query->accepts_mappings && !table->restricted;
    view->accepts_deletes = query->accepts_deletes && !table->restricted;
    view->filter = query->bind_hints ? query->bind_hints(caller->arena, schema->root, query->hints)
                                     : PREDICATE_TRUE;
    if (!predicate_narrow(caller->arena, schema->root, query->filter, true, &view->filter, err))
        return false;

    const struct predicate terms[] = {view->sight.rows,
                                      predicate_without_masked(caller->arena, &view->filter)};
    view->wanted = predicate_join(caller->arena, PREDICATE_ALL, terms, COUNT_OF(terms));
    return true;
}

bool plan_begin(const struct planner *planner, struct caller *caller,
                const struct plan_query *query, struct plan *plan, struct error *err)
{
    struct progress *progress = ARENA_NEW(caller->arena, struct progress);
    struct view *view = &plan->view;
    /* Which inline files a restricted reader gets must not depend on the rows hidden in them. */
    struct walk_spec spec = {planner,
                             query->table->id,
                             .wanted = &view->wanted,
                             .gate = query->table->restricted ? &view->sight.rows : &view->wanted,
                             .member = &view->sight.rows,
                             .deadline = query->page_size ? clock_monotonic() + PAGE_TIME : 0};

    *plan = (struct plan){.view.planner = planner, .progress = progress};
    if (!find_range(&caller->db, query, &spec, err) || !access_confirm(caller, query->table, err) ||
        !build_view(caller, query, spec.to.schema_version, view, err))
        return false;
    spec.schemas[0] = view->recipe.schema;
    spec.schemas[1] = view->recipe.current == view->recipe.schema ? NULL : view->recipe.current;
    plan->snapshot = spec.to;
    *progress = (struct progress){walk_new(caller->arena, &spec, query->place), *query,
                                  spec.deadline, .batch = arena_child(caller->arena)};
    return true;
}

struct walk *plan_walk(const struct plan *plan)
{
    return plan->progress->walk;
}

static bool is_out_of_time(const struct progress *progress)
{
    return progress->deadline && progress->has_advanced && clock_monotonic() > progress->deadline;
}

static void split_commits(struct arena *arena, struct unit **units, size_t *count)
{
    const struct unit *whole = *units, *end = whole + *count;

    for (*count = 0; whole < end; whole++)
        for (struct piece *piece = whole->pieces; piece < whole->pieces + whole->count; piece++)
            if (piece > whole->pieces &&
                unit_version(whole, piece) == unit_version(whole, piece - 1))
                (*units)[*count - 1].count++;
            else
                *ARENA_PUSH(arena, *units, *count) =
                    (struct unit){piece, 1, whole->place, whole->edited_at};
}

static bool fill_batch(struct plan *plan, struct db *db, struct error *err)
{
    struct progress *progress = plan->progress;
    size_t wanted =
        progress->query.page_size ? progress->query.page_size - plan->count + 1 : MAX_BATCH;
    const struct mapping *mapping = NULL;
    struct extract **extracts = NULL;
    size_t extract_count = 0;
    bool is_plain = false;
    struct unit *units;

    progress->taken = 0;
    if (!walk_next(progress->walk, db, db->arena, MIN(MAX(wanted, MIN_BATCH), MAX_BATCH), &units,
                   &progress->count, err))
        return false;
    if (progress->query.splits_commits && progress->count > 0)
        split_commits(db->arena, &units, &progress->count);
    progress->has_advanced |= progress->count == 0;
    progress->candidates = ARENA_ARRAY(db->arena, struct candidate, progress->count);
    for (size_t i = 0; i < progress->count; i++) {
        struct candidate *candidate = &progress->candidates[i];

        if (units[i].pieces->mapping != mapping) {
            mapping = units[i].pieces->mapping;
            is_plain = mapping_is_plain(mapping->root, plan->view.recipe.schema);
        }
        *candidate = (struct candidate){units[i], is_plain};
        candidate_decide(&plan->view, db->arena, candidate);
        if (candidate->decision == DECISION_EXTRACT)
            *ARENA_PUSH(db->arena, extracts, extract_count) = &candidate->extract;
    }
    return extracts_find(plan->view.planner, db, extracts, extract_count, progress->query.is_feed,
                         err);
}

/* Each batch's rows are freed with it, so memory follows the plan's size and not the table's. */
static bool next_batch(struct plan *plan, struct caller *caller, struct error *err)
{
    arena_reset(plan->progress->batch);
    caller->db.arena = plan->progress->batch;

    bool ok = fill_batch(plan, &caller->db, err);
    caller->db.arena = caller->arena;
    return ok;
}

/* A few at a time, so that one large plan does not keep every other request from the workers. */
static void start_work(struct plan *plan, struct latch *latch)
{
    struct progress *progress = plan->progress;
    size_t room = 2 * worker_pool_size(plan->view.planner->workers);

    for (size_t i = progress->taken; i < progress->count && room > 0; i++) {
        struct candidate *candidate = &progress->candidates[i];

        if (!candidate->job && candidate_needs_work(candidate)) {
            candidate_start_work(&plan->view, progress->batch, candidate, latch);
            room--;
        }
    }
}

/* An extract is pruned again, by what it alone holds. */
static bool yields(const struct plan *plan, const struct candidate *c)
{
    return c->decision == DECISION_ORIGINAL ||
           (c->decision == DECISION_EXTRACT && c->extract.rows > 0 &&
            stats_may_match(plan->progress->batch, &plan->view.filter, c->extract.stats));
}

static struct planned_file describe(struct arena *arena, const struct candidate *c)
{
    const struct piece *piece = c->unit.pieces;
    const struct file *file = &piece->file;

    if (c->decision == DECISION_EXTRACT)
        return (struct planned_file){c->extract.object, NOT_AN_ORIGINAL, c->extract.size,
                                     c->extract.rows};

    struct planned_file original = {file->key, file->ordinal, file->size, piece->rows.count,
                                    c->is_plain ? NULL : piece->mapping};
    if (piece->rows.count < file->rows)
        original.deleted = row_set_portable(
            arena, row_set_minus(arena, (struct row_set){file->rows}, piece->rows));
    return original;
}

static void add_run(struct arena *arena, struct planned_file *file, struct run run)
{
    if (file->run_count && file->runs[file->run_count - 1].version == run.version)
        file->runs[file->run_count - 1].rows += run.rows;
    else
        *ARENA_PUSH(arena, file->runs, file->run_count) = run;
}

/* From what the file holds, so that a commit of hidden rows alone leaves no trace. */
static bool describe_change(const struct plan *plan, struct arena *arena, const struct candidate *c,
                            struct planned_file *file, struct error *err)
{
    const struct piece *piece = c->unit.pieces;
    struct selections sources;

    file->is_deletion = c->unit.place.stretch == STRETCH_DELETED;
    if (c->decision == DECISION_ORIGINAL)
        add_run(arena, file, (struct run){unit_version(&c->unit, piece), file->rows});
    if (!extract_sources(plan->progress->batch, c->extract.sources, &sources, err))
        return false;
    for (size_t i = 0; i < sources.count; i++) {
        const struct selection *source = &sources.items[i];

        while (piece < c->unit.pieces + c->unit.count - 1 && piece->file.ordinal < source->ordinal)
            piece++;
        add_run(arena, file, (struct run){unit_version(&c->unit, piece), source->rows.count});
    }
    return true;
}

static bool end_at(struct plan *plan, bool has_more, struct place place)
{
    plan->is_done = true;
    plan->has_more = has_more;
    plan->next_place = place;
    counter_add(COUNTER_PLAN_FILES, plan->count);
    return true;
}

/* A full page ends only at a file that the reader will get, or `next` would betray hidden ones. */
static bool take(struct plan *plan, struct arena *arena, const struct candidate *candidate,
                 struct error *err)
{
    struct progress *progress = plan->progress;

    if (candidate->job && candidate->job->error.code)
        return unit_blame(&candidate->unit, &candidate->job->error, err);
    progress->taken++;
    progress->has_advanced = true;
    if (!yields(plan, candidate))
        return true;
    if (progress->query.page_size && plan->count == progress->query.page_size)
        return end_at(plan, true, candidate->unit.place);
    if (plan->count == PLAN_MAX_FILES)
        return fail(err, ERR_PLAN_TOO_LARGE,
                    "the plan has more than %d files; give a \"page_size\" or a narrower filter",
                    PLAN_MAX_FILES);

    struct planned_file *file = ARENA_PUSH(arena, plan->files, plan->count);
    *file = describe(arena, candidate);
    if (plan->id_recipe && candidate->decision == DECISION_EXTRACT)
        file->extract_id = extract_key(progress->batch, plan->id_recipe, &candidate->unit);
    if (progress->query.enough_rows &&
        (progress->rows += file->rows) >= progress->query.enough_rows)
        return end_at(plan, false, candidate->unit.place);
    return !progress->query.is_feed || describe_change(plan, arena, candidate, file, err);
}

bool plan_advance(struct plan *plan, struct caller *caller, struct latch *latch, struct error *err)
{
    struct progress *progress = plan->progress;

    while (!plan->is_done) {
        if (progress->taken == progress->count) {
            if (walk_is_done(progress->walk) || is_out_of_time(progress))
                return end_at(plan, !walk_is_done(progress->walk), walk_place(progress->walk));
            if (!next_batch(plan, caller, err))
                return false;
            continue;
        }

        const struct candidate *candidate = &progress->candidates[progress->taken];
        if (!candidate->job && candidate_needs_work(candidate)) {
            if (is_out_of_time(progress))
                return end_at(plan, true, candidate->unit.place);
            start_work(plan, latch);
            return true;
        }
        if (!take(plan, caller->arena, candidate, err))
            return false;
    }
    return true;
}
