#include "plan/plan.h"

#include <inttypes.h>

#include "access/masks.h"
#include "base/metrics.h"
#include "expr/predicate_bind.h"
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
         !meta_read_snapshot(db, spec->lineage, POINT_VERSION(query->from), &spec->from, err)) ||
        !history_snapshot(db, spec->lineage, query->at, &spec->to, err))
        return false;
    if (!query->is_feed)
        spec->from = walk_origin(&spec->to);
    else if (query->at.has_version && spec->to.version < query->from)
        return fail(err, ERR_INVALID_REQUEST, "\"to\" cannot be below \"from\"");
    spec->to.version = MAX(spec->to.version, spec->from.version);
    return true;
}

/* The filter is in the names of the version that is read. Policies are in today's. */
static bool describe_reader(struct caller *caller, const struct plan_query *query,
                            int32_t schema_version, struct plan_reader *reader, struct error *err)
{
    const struct table *table = query->table;
    const struct schema *schema;

    if (!catalog_schema(caller->catalog, &caller->db, table->lineage, schema_version, caller->arena,
                        &schema, err) ||
        !masks_apply(caller, table, schema, &schema, err) ||
        !policies_visibility(caller, table, &reader->visibility, err))
        return false;
    reader->principal = caller->principal->id;
    reader->recipe = (struct extract_recipe){table->lineage, schema->root, table->schema->root,
                                             &reader->visibility.rows};
    reader->recipe.digest = extract_recipe_digest(caller->arena, &reader->recipe);
    reader->accepts_mappings = query->accepts_mappings && !table->restricted;
    reader->accepts_deletes = query->accepts_deletes && !table->restricted;
    reader->filter = query->bind_hints
                         ? query->bind_hints(caller->arena, schema->root, query->hints)
                         : PREDICATE_TRUE;
    if (!predicate_narrow(caller->arena, schema->root, query->filter, true, &reader->filter, err))
        return false;

    const struct predicate terms[] = {reader->visibility.rows,
                                      predicate_without_masked(caller->arena, &reader->filter)};
    reader->wanted = predicate_join(caller->arena, PREDICATE_ALL, terms, COUNT_OF(terms));
    return true;
}

bool plan_begin(const struct backend *backend, struct caller *caller,
                const struct plan_query *query, struct plan *plan, struct error *err)
{
    struct progress *progress = ARENA_NEW(caller->arena, struct progress);
    struct plan_reader *reader = &plan->reader;
    /* Which inline files a restricted reader gets must not depend on the rows hidden in them. */
    struct walk_spec spec = {backend,
                             query->table->lineage,
                             .wanted = &reader->wanted,
                             .any_inline = query->table->restricted ? &reader->visibility.rows
                                                                    : &reader->wanted,
                             .each_inline = &reader->visibility.rows,
                             .deadline = query->page_size ? clock_monotonic() + PAGE_TIME : 0};

    *plan = (struct plan){.reader.backend = backend, .progress = progress};
    if (!find_range(&caller->db, query, &spec, err) || !access_confirm(caller, query->table, err) ||
        !describe_reader(caller, query, spec.to.schema_version, reader, err))
        return false;
    spec.schemas[0] = reader->recipe.schema;
    spec.schemas[1] =
        reader->recipe.current == reader->recipe.schema ? NULL : reader->recipe.current;
    plan->snapshot = spec.to;
    *progress = (struct progress){walk_new(caller->arena, &spec, query->position), *query,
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

static void split_commits(struct arena *arena, struct scan_task **tasks, size_t *count)
{
    const struct scan_task *whole = *tasks, *end = whole + *count;

    for (*count = 0; whole < end; whole++)
        for (struct file_slice *slice = whole->slices; slice < whole->slices + whole->count;
             slice++)
            if (slice > whole->slices &&
                scan_task_version(whole, slice) == scan_task_version(whole, slice - 1))
                (*tasks)[*count - 1].count++;
            else
                *ARENA_PUSH(arena, *tasks, *count) =
                    (struct scan_task){slice, 1, whole->position, whole->edited_at};
}

/* Each batch's rows are freed with it, so memory follows the plan's size and not the table's. */
static bool next_batch(struct plan *plan, struct db *db, struct error *err)
{
    struct progress *progress = plan->progress;
    size_t wanted =
        progress->query.page_size ? progress->query.page_size - plan->count + 1 : MAX_BATCH;
    const struct mapping *mapping = NULL;
    struct extract **extracts = NULL;
    size_t extract_count = 0;
    bool is_plain = false;
    struct scan_task *tasks;

    arena_reset(progress->batch);
    progress->taken = 0;
    if (!walk_next(progress->walk, db, progress->batch, MIN(MAX(wanted, MIN_BATCH), MAX_BATCH),
                   &tasks, &progress->count, err))
        return false;
    if (progress->query.splits_commits && progress->count > 0)
        split_commits(progress->batch, &tasks, &progress->count);
    progress->has_advanced |= progress->count == 0;
    progress->candidates = ARENA_ARRAY(progress->batch, struct candidate, progress->count);
    for (size_t i = 0; i < progress->count; i++) {
        struct candidate *candidate = &progress->candidates[i];

        if (tasks[i].slices->mapping != mapping) {
            mapping = tasks[i].slices->mapping;
            is_plain = mapping_is_plain(mapping->root, plan->reader.recipe.schema);
        }
        *candidate = (struct candidate){tasks[i], is_plain};
        candidate_decide(&plan->reader, progress->batch, candidate);
        if (candidate->decision == DECISION_EXTRACT)
            *ARENA_PUSH(progress->batch, extracts, extract_count) = &candidate->extract;
    }
    return extracts_find(plan->reader.backend, db, progress->batch, extracts, extract_count,
                         progress->query.is_feed, err);
}

/* A few at a time, so that one large plan does not keep every other request from the workers. */
static void start_work(struct plan *plan, struct latch *latch)
{
    struct progress *progress = plan->progress;
    size_t room = 2 * worker_pool_size(plan->reader.backend->workers);

    for (size_t i = progress->taken; i < progress->count && room > 0; i++) {
        struct candidate *candidate = &progress->candidates[i];

        if (!candidate->job && candidate_needs_work(candidate)) {
            candidate_start_work(&plan->reader, progress->batch, candidate, latch);
            room--;
        }
    }
}

/* An extract is pruned again, by what it alone holds. */
static bool yields(const struct plan *plan, const struct candidate *c)
{
    return c->decision == DECISION_ORIGINAL ||
           (c->decision == DECISION_EXTRACT && c->extract.rows > 0 &&
            stats_may_match(plan->progress->batch, &plan->reader.filter, c->extract.stats));
}

static struct planned_file describe(struct arena *arena, const struct candidate *c)
{
    const struct file_slice *slice = c->task.slices;
    const struct file *file = &slice->file;

    if (c->decision == DECISION_EXTRACT)
        return (struct planned_file){c->extract.object, NOT_AN_ORIGINAL, c->extract.size,
                                     c->extract.rows};

    struct planned_file original = {file->key, file->ordinal, file->size, slice->rows.count,
                                    c->is_plain ? NULL : slice->mapping};
    if (slice->rows.count < file->rows)
        original.deleted = row_set_portable(
            arena, row_set_minus(arena, (struct row_set){file->rows}, slice->rows));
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
    const struct file_slice *slice = c->task.slices;
    struct position_list sources;

    file->is_deletion = c->task.position.change == CHANGE_DELETED;
    if (c->decision == DECISION_ORIGINAL)
        add_run(arena, file, (struct run){scan_task_version(&c->task, slice), file->rows});
    if (!extract_sources(plan->progress->batch, c->extract.sources, &sources, err))
        return false;
    for (size_t i = 0; i < sources.count; i++) {
        const struct file_positions *source = &sources.items[i];

        while (slice < c->task.slices + c->task.count - 1 && slice->file.ordinal < source->ordinal)
            slice++;
        add_run(arena, file, (struct run){scan_task_version(&c->task, slice), source->rows.count});
    }
    return true;
}

static bool end_at(struct plan *plan, bool has_more, struct scan_cursor position)
{
    plan->is_done = true;
    plan->has_more = has_more;
    plan->next_position = position;
    counter_add(COUNTER_PLAN_FILES, plan->count);
    return true;
}

/* A full page ends only at a file that the reader will get, or `next` would betray hidden ones. */
static bool take(struct plan *plan, struct arena *arena, const struct candidate *candidate,
                 struct error *err)
{
    struct progress *progress = plan->progress;

    if (candidate->job && candidate->job->error.code)
        return scan_task_blame(&candidate->task, &candidate->job->error, err);
    progress->taken++;
    progress->has_advanced = true;
    if (!yields(plan, candidate))
        return true;
    if (progress->query.page_size && plan->count == progress->query.page_size)
        return end_at(plan, true, candidate->task.position);
    if (plan->count == PLAN_MAX_FILES)
        return fail(err, ERR_PLAN_TOO_LARGE,
                    "the plan has more than %d files; give a \"page_size\" or a narrower filter",
                    PLAN_MAX_FILES);

    struct planned_file *file = ARENA_PUSH(arena, plan->files, plan->count);
    *file = describe(arena, candidate);
    if (plan->id_recipe && candidate->decision == DECISION_EXTRACT)
        file->extract_id = extract_key(progress->batch, plan->id_recipe, &candidate->task);
    if (progress->query.enough_rows &&
        (progress->rows += file->rows) >= progress->query.enough_rows)
        return end_at(plan, false, candidate->task.position);
    return !progress->query.is_feed || describe_change(plan, arena, candidate, file, err);
}

bool plan_advance(struct plan *plan, struct caller *caller, struct latch *latch, struct error *err)
{
    struct progress *progress = plan->progress;

    while (!plan->is_done) {
        if (progress->taken == progress->count) {
            if (walk_is_done(progress->walk) || is_out_of_time(progress))
                return end_at(plan, !walk_is_done(progress->walk), walk_position(progress->walk));
            if (!next_batch(plan, &caller->db, err))
                return false;
            continue;
        }

        const struct candidate *candidate = &progress->candidates[progress->taken];
        if (!candidate->job && candidate_needs_work(candidate)) {
            if (is_out_of_time(progress))
                return end_at(plan, true, candidate->task.position);
            start_work(plan, latch);
            return true;
        }
        if (!take(plan, caller->arena, candidate, err))
            return false;
    }
    return true;
}
