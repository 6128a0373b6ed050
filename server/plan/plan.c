#include "plan/plan.h"

#include <assert.h>

#include "access/confirm.h"
#include "base/metrics.h"
#include "expr/predicate_bind.h"
#include "plan/pairing.h"
#include "stats/verdict.h"

/* After this long a page ends with what it has. */
#define PAGE_TIME (2 * SECOND)

enum { MIN_BATCH = 64, MAX_BATCH = 4096 };
/* Each composition holds some footers, and may have to wait for the store. */
enum { COMPOSED_AT_ONCE = 64 };

struct plan_progress {
    struct walk *walk;
    struct plan_query query;
    int64_t deadline;  /* monotonic, or 0 for none */
    int64_t rows;      /* in the files listed so far, if the query has `enough_rows` */
    bool has_advanced; /* if the page ended now, the next would not begin the same work again */

    struct arena *batch; /* reset for each, so memory follows the plan's size, not the table's */
    struct candidate *candidates;
    size_t count, looked_up, taken;
    struct scan_cursor next; /* where the next batch begins, if the walk has more */
    bool has_more, is_last_batch;

    struct arena *pairs;     /* reset for each edit */
    struct pairing *pairing; /* NULL once the walk has been told of its pairs */
    int64_t paired_edit;     /* the last for which one was begun */
};

static bool find_snapshots(struct caller *caller, const struct plan_query *query,
                           struct walk_spec *spec, struct error *err)
{
    if (query->is_net)
        spec->from = walk_fork_point(spec->lineage);
    else if (query->is_feed &&
             !history_changes_start(&caller->db, spec->lineage, query->from, &spec->from, err))
        return false;
    if (!access_confirmed_snapshot(caller, query->table, query->at, &spec->to, err))
        return false;
    if (!query->is_feed)
        spec->from = walk_origin(&spec->to);
    else if (query->at.has_version && spec->to.version < query->from)
        return fail(err, ERR_INVALID_REQUEST, "\"to\" cannot be below \"from\"");
    /* A feed is empty if it ends before it starts, as it can at a time or at the head. */
    spec->to.version = MAX(spec->to.version, spec->from.version);
    spec->to.edits = MAX(spec->to.edits, spec->from.edits);
    spec->to.next_ordinal = MAX(spec->to.next_ordinal, spec->from.next_ordinal);
    return true;
}

static bool describe_reader(const struct backend *backend, struct caller *caller,
                            const struct plan_query *query, int32_t schema_version,
                            struct plan_reader *reader, struct error *err)
{
    struct arena *arena = caller->arena;

    if (!plan_reader_begin(reader, backend, caller, query->table, schema_version, err))
        return false;

    struct predicate filter =
        query->bind_hints ? query->bind_hints(arena, reader->shown, query->hints) : PREDICATE_TRUE;
    return predicate_narrow(arena, reader->shown, query->filter, true, &filter, err) &&
           plan_reader_ask(reader, arena, filter, query->terms, err);
}

static void set_predicates(struct walk_spec *spec, const struct plan_reader *reader)
{
    spec->schemas[0] = reader->shown;
    spec->schemas[1] = reader->recipe.current == reader->shown ? NULL : reader->recipe.current;
    spec->wanted = &reader->wanted;
    /* Which inline files a restricted reader gets must not depend on the rows hidden in them. */
    spec->any_inline = reader->is_restricted ? &reader->visibility.rows : &reader->wanted;
    /* The filter does not choose among them, so that all filters share one extract. */
    spec->each_inline = &reader->visibility.rows;
}

bool plan_begin(const struct backend *backend, struct caller *caller,
                const struct plan_query *query, struct plan *plan, struct error *err)
{
    struct arena *arena = query->arena ? query->arena : caller->arena;
    struct plan_progress *progress = ARENA_NEW(arena, struct plan_progress);
    struct walk_spec spec = {
        .backend = backend,
        .standbys = backend->standbys,
        .lineage = query->table->lineage,
        .deadline = query->page_size && !query->fills_page ? clock_monotonic() + PAGE_TIME : 0,
        .is_net = query->is_net,
    };

    *plan = (struct plan){.progress = progress};
    if (!find_snapshots(caller, query, &spec, err))
        return false;
    if (!describe_reader(backend, caller, query, spec.to.schema_version, &plan->reader, err))
        return false;
    set_predicates(&spec, &plan->reader);
    plan->snapshot = spec.to;
    *progress = (struct plan_progress){
        .walk = walk_new(arena, &spec, query->position),
        .query = *query,
        .deadline = spec.deadline,
        .batch = arena_child(arena),
        .pairs = query->pairs_updates ? arena_child(arena) : NULL,
        .paired_edit = spec.from.edits,
    };
    progress->query.arena = arena;
    return true;
}

struct walk *plan_walk(const struct plan *plan)
{
    return plan->progress->walk;
}

static bool needs_versions(const struct plan_query *query)
{
    return query->is_feed || query->terms.is_for_iceberg;
}

/* Ends the batch, and with it the page, before the query's `end_task`. */
static void cut_batch(struct plan_progress *progress, const struct scan_task *tasks)
{
    int64_t end = progress->query.end_task;

    progress->next = walk_position(progress->walk);
    progress->has_more = !walk_is_done(progress->walk);
    while (end && progress->count > 0 && tasks[progress->count - 1].position.task_number >= end) {
        progress->next = tasks[--progress->count].position;
        progress->has_more = true;
    }
    progress->is_last_batch = !progress->has_more || (end && progress->next.task_number >= end);
}

static void decide_batch(struct plan *plan, const struct scan_task *tasks)
{
    struct plan_progress *progress = plan->progress;
    const struct mapping *mapping = NULL;
    bool is_plain = false;

    progress->candidates = ARENA_ARRAY(progress->batch, struct candidate, progress->count);
    for (size_t i = 0; i < progress->count; i++) {
        struct candidate *candidate = &progress->candidates[i];

        if (i == 0 || tasks[i].slices->mapping != mapping) {
            mapping = tasks[i].slices->mapping;
            is_plain = mapping_is_plain(mapping->root, plan->reader.recipe.schema);
        }
        candidate->task = tasks[i];
        candidate->is_plain = is_plain;
        candidate->codings = mapping->root->file_codings;
        candidate_decide(&plan->reader, progress->batch, candidate);
    }
}

static bool look_up_more(struct plan *plan, struct db *db, struct error *err)
{
    struct plan_progress *progress = plan->progress;
    size_t first = progress->looked_up;

    for (size_t composed = 0; progress->looked_up < progress->count && composed < COMPOSED_AT_ONCE;)
        composed += progress->candidates[progress->looked_up++].decision == DECISION_COMPOSE;
    return candidates_look_up(&plan->reader, db, progress->batch, &progress->candidates[first],
                              progress->looked_up - first, needs_versions(&progress->query), err);
}

static bool next_batch(struct plan *plan, struct db *db, struct error *err)
{
    struct plan_progress *progress = plan->progress;
    size_t page_size = progress->query.page_size;
    /* One file beyond the page shows whether it has more. */
    size_t wanted = page_size ? page_size - plan->count + 1 : MAX_BATCH;
    size_t limit = MIN(MAX(wanted, MIN_BATCH), MAX_BATCH);
    struct scan_task *tasks = NULL;

    if (progress->query.end_task)
        limit = (size_t)task_number_first_ordinal(progress->query.end_task -
                                                  progress->query.position.task_number) +
                1;
    assert(progress->taken == progress->count);
    arena_reset(progress->batch);
    progress->looked_up = progress->taken = 0;
    if (!walk_next(progress->walk, db, progress->batch, limit, &tasks, &progress->count, err))
        return false;
    if (progress->query.splits_commits && progress->count > 0)
        scan_tasks_split_by_version(progress->batch, &tasks, &progress->count);
    cut_batch(progress, tasks);
    progress->has_advanced |= progress->count == 0;
    decide_batch(plan, tasks);
    return true;
}

/* Tells the walk of the pairs of the edit that it has come to, unless that takes a wait first. */
static bool pair_updates(struct plan *plan, struct db *db, struct latch *latch, bool *must_wait,
                         struct error *err)
{
    struct plan_progress *progress = plan->progress;
    int64_t edit = walk_position(progress->walk).edit;
    struct position_list rows;

    *must_wait = false;
    if (progress->query.pairs_updates && edit > progress->paired_edit) {
        progress->paired_edit = edit;
        arena_reset(progress->pairs);
        if (!pairing_begin(&plan->reader, db, progress->pairs, edit, latch, &progress->pairing,
                           must_wait, err))
            return false;
    }
    if (*must_wait || !progress->pairing)
        return true;
    if (!pairing_rows(progress->pairing, &rows, err))
        return false;
    walk_set_pairs(progress->walk, rows);
    progress->pairing = NULL;
    return true;
}

/* Starts only a few, so that one large plan does not keep every other request from the workers. */
static void start_jobs(struct plan *plan, struct latch *latch)
{
    struct plan_progress *progress = plan->progress;
    size_t room = 2 * worker_pool_size(plan->reader.backend->workers);

    for (size_t i = progress->taken; i < progress->looked_up && room > 0; i++) {
        struct candidate *candidate = &progress->candidates[i];

        if (candidate_needs_job(candidate)) {
            candidate_start_job(&plan->reader, progress->batch, candidate, latch);
            room--;
        }
    }
}

/* An extract is pruned once more, by the statistics of just the rows that it holds. */
static bool gives_file(const struct plan *plan, const struct candidate *candidate)
{
    const struct extract *extract = &candidate->extract;

    if (candidate->decision != DECISION_EXTRACT)
        return candidate->decision != DECISION_SKIP;
    return extract->rows > 0 &&
           stats_may_match(plan->progress->batch, &plan->reader.filter, extract->stats);
}

/* Always true, for `return end_page(...)`. */
static bool end_page(struct plan *plan, bool has_more, struct scan_cursor position)
{
    plan->is_done = true;
    plan->has_more = has_more;
    plan->next_position = position;
    counter_add(COUNTER_PLAN_FILES, plan->count);
    return true;
}

static bool add_file(struct plan *plan, struct arena *arena, const struct candidate *candidate,
                     struct error *err)
{
    struct plan_progress *progress = plan->progress;
    struct planned_file *file = ARENA_PUSH(arena, plan->files, plan->count);

    *file = planned_file_of(arena, candidate);
    file->task_number = candidate->task.position.task_number;
    if (candidate->decision == DECISION_SPLICE)
        counter_add(COUNTER_FILES_SPLICED, 1);
    if (plan->id_recipe && candidate->decision != DECISION_ORIGINAL)
        file->extract_id = extract_key(progress->batch, plan->id_recipe, &candidate->task);
    if (progress->query.enough_rows) {
        progress->rows += file->rows;
        if (progress->rows >= progress->query.enough_rows)
            return end_page(plan, false, candidate->task.position);
    }
    if (progress->query.terms.is_for_iceberg)
        file->stats = bytes_copy(arena, candidate_statistics(candidate));
    if (!needs_versions(&progress->query))
        return true;
    return planned_file_add_change(arena, progress->batch, candidate, file, err);
}

static bool take_candidate(struct plan *plan, struct arena *arena,
                           const struct candidate *candidate, struct error *err)
{
    struct plan_progress *progress = plan->progress;

    if (candidate->job && candidate->job->error.code)
        return scan_task_blame(&candidate->task, &candidate->job->error, err);
    progress->taken++;
    progress->has_advanced = true;
    if (!gives_file(plan, candidate))
        return true;
    if (progress->query.page_size && plan->count == progress->query.page_size)
        return end_page(plan, true, candidate->task.position);
    if (plan->count == PLAN_MAX_FILES)
        return fail(err, ERR_PLAN_TOO_LARGE,
                    "the plan has more than %d files; give a \"page_size\" or a narrower filter",
                    PLAN_MAX_FILES);
    return add_file(plan, arena, candidate, err);
}

static bool is_out_of_time(const struct plan_progress *progress)
{
    return progress->deadline && progress->has_advanced && clock_monotonic() > progress->deadline;
}

bool plan_advance(struct plan *plan, struct caller *caller, struct latch *latch, struct error *err)
{
    struct plan_progress *progress = plan->progress;
    bool must_wait;

    while (!plan->is_done) {
        if (progress->taken == progress->count) {
            if (progress->is_last_batch || is_out_of_time(progress))
                return end_page(plan, progress->has_more, progress->next);
            if (!pair_updates(plan, &caller->db, latch, &must_wait, err))
                return false;
            if (must_wait)
                return true;
            if (!next_batch(plan, &caller->db, err))
                return false;
            continue;
        }

        const struct candidate *candidate = &progress->candidates[progress->taken];
        bool is_looked_up = progress->taken < progress->looked_up;
        if ((!is_looked_up || candidate_needs_job(candidate)) && is_out_of_time(progress))
            return end_page(plan, true, candidate->task.position);
        if (!is_looked_up && !look_up_more(plan, &caller->db, err))
            return false;
        if (candidate_needs_job(candidate)) {
            start_jobs(plan, latch);
            return true;
        }
        if (!take_candidate(plan, progress->query.arena, candidate, err))
            return false;
    }
    return true;
}
