#include "plan/plan.h"

#include <inttypes.h>

#include "access/policies.h"
#include "base/metrics.h"
#include "stats/index.h"
#include "stats/verdict.h"

/* After this long a page ends with what it has. */
#define PAGE_TIME (2 * SECOND)

enum { MIN_BATCH = 64, MAX_BATCH = 4096 };

/* The walk through a table's files, one batch of candidates at a time. */
struct walk {
    size_t page_size;
    int64_t deadline;
    int64_t position; /* the first ordinal that no batch has covered */
    struct arena *batch;
    struct candidate *candidates;
    size_t count, taken;
    bool has_advanced; /* a page that ended now would not begin the same work again */

    /* Neighbouring files nearly always share a mapping. */
    const struct mapping *mapping;
    bool is_plain;
};

static bool bind_filter(struct arena *arena, json_t *json, struct view *view, struct error *err)
{
    struct predicate terms[] = {view->visible, PREDICATE_TRUE};
    struct filter filter;

    if (json &&
        (!filter_from_json(arena, view->schema->root, json, &filter, err) ||
         !predicate_bind(arena, &filter, &(struct bindings){.either_float = true}, &terms[1], err)))
        return fail_within(err, "filter");
    view->wanted = predicate_join(arena, PREDICATE_ALL, terms, COUNT_OF(terms));
    return true;
}

bool plan_begin(const struct planner *planner, struct caller *caller,
                const struct plan_query *query, struct plan *plan, struct error *err)
{
    const struct table *table = query->table;
    struct view *view = &plan->view;

    *plan = (struct plan){.walk = ARENA_NEW(caller->arena, struct walk)};
    *plan->walk = (struct walk){query->page_size, clock_monotonic() + PAGE_TIME, query->position,
                                arena_child(caller->arena)};
    *view = (struct view){planner, table->id,
                          .accepts_mappings = query->accepts_mappings && !table->restricted};
    if (!history_snapshot(&caller->db, table->id, query->at, &plan->snapshot, err) ||
        !access_confirm(caller, table, err) ||
        !catalog_schema(caller->catalog, &caller->db, table->id, plan->snapshot.schema_version,
                        caller->arena, &view->schema, err) ||
        !policies_admit(caller, table, view->schema, ROWS_TO_READ, &view->visible, err))
        return false;
    view->visible_digest = predicate_digest(caller->arena, &view->visible);
    return bind_filter(caller->arena, query->filter, view, err);
}

static bool is_out_of_time(const struct walk *walk)
{
    return walk->page_size && walk->has_advanced && clock_monotonic() > walk->deadline;
}

/* Moves the position on until it has passed `limit` files that the cached statistics keep. */
static bool gather_ordinals(struct plan *plan, struct db *db, size_t limit,
                            struct param_array *ordinals, struct error *err)
{
    struct walk *walk = plan->walk;
    int64_t end = plan->snapshot.next_ordinal;

    while (walk->position < end && ordinals->count < limit && !is_out_of_time(walk)) {
        int64_t first = walk->position - walk->position % SEGMENT_FILES;
        struct segment_address address = {plan->view.table, first / SEGMENT_FILES,
                                          (size_t)MIN(end - first, SEGMENT_FILES)};
        size_t index = (size_t)(walk->position - first);
        struct file_set files = file_set_of(index, address.count);

        if (!index_prune(plan->view.planner->segments, db, address, &plan->view.wanted, &files,
                         err))
            return false;
        for (; ordinals->count < limit && file_set_next(&files, &index); index++)
            param_array_add(ordinals, param_bigint(first + (int64_t)index));
        walk->position = MIN(first + (int64_t)index, end);
        walk->has_advanced = ordinals->count == 0;
    }
    return true;
}

static bool consider(struct plan *plan, struct caller *caller, const struct file *file,
                     struct candidate *candidate, struct error *err)
{
    struct walk *walk = plan->walk;

    if (!walk->mapping || walk->mapping->id != file->mapping) {
        if (!catalog_mapping(caller->catalog, &caller->db, file->mapping, caller->arena,
                             &walk->mapping, err))
            return false;
        walk->is_plain = mapping_is_plain(walk->mapping->root, plan->view.schema->root);
    }
    *candidate = (struct candidate){*file, walk->mapping, walk->is_plain};
    candidate_decide(&plan->view, walk->batch, candidate);
    return true;
}

static bool fill_batch(struct plan *plan, struct caller *caller, struct error *err)
{
    struct walk *walk = plan->walk;
    struct param_array ordinals = param_array_new(walk->batch, SQL_BIGINT);
    size_t wanted = walk->page_size ? walk->page_size - plan->count + 1 : MAX_BATCH;
    struct extract **extracts = NULL;
    size_t extract_count = 0;
    struct file *files = NULL;

    walk->count = walk->taken = 0;
    if (!gather_ordinals(plan, &caller->db, MIN(MAX(wanted, MIN_BATCH), MAX_BATCH), &ordinals,
                         err) ||
        (ordinals.count && !files_alive(&caller->db, plan->view.table, plan->snapshot.version,
                                        &ordinals, &files, &walk->count, err)))
        return false;
    counter_add(COUNTER_PLAN_CANDIDATES, ordinals.count);
    walk->candidates = ARENA_ARRAY(walk->batch, struct candidate, walk->count);
    for (size_t i = 0; i < walk->count; i++) {
        struct candidate *candidate = &walk->candidates[i];

        if (!consider(plan, caller, &files[i], candidate, err))
            return false;
        if (candidate->decision == DECISION_EXTRACT)
            *ARENA_PUSH(walk->batch, extracts, extract_count) = &candidate->extract;
    }
    return extracts_find(&caller->db, extracts, extract_count, err);
}

/* Each batch's rows are freed with it, so memory follows the plan's size and not the table's. */
static bool next_batch(struct plan *plan, struct caller *caller, struct error *err)
{
    arena_reset(plan->walk->batch);
    caller->db.arena = plan->walk->batch;

    bool ok = fill_batch(plan, caller, err);
    caller->db.arena = caller->arena;
    return ok;
}

/* A few at a time, so that one large plan does not keep every other request from the workers. */
static void start_work(struct plan *plan, struct latch *latch)
{
    struct walk *walk = plan->walk;
    size_t room = 2 * worker_pool_size(plan->view.planner->workers);

    for (size_t i = walk->taken; i < walk->count && room > 0; i++) {
        if (!walk->candidates[i].job && candidate_needs_work(&walk->candidates[i])) {
            candidate_start_work(&plan->view, walk->batch, &walk->candidates[i], latch);
            room--;
        }
    }
}

/* False if the reader gets nothing of it. An extract is pruned again, by what it alone holds. */
static bool yields(const struct plan *plan, const struct candidate *c, struct planned_file *file)
{
    if (c->decision == DECISION_ORIGINAL) {
        *file = (struct planned_file){c->file.key, c->file.size, c->file.rows,
                                      c->is_plain ? NULL : c->mapping};
        return true;
    }
    *file = (struct planned_file){c->extract.object, c->extract.size, c->extract.rows};
    return c->decision == DECISION_EXTRACT && c->extract.rows > 0 &&
           stats_may_match(plan->walk->batch, &plan->view.wanted, c->extract.stats);
}

static bool end_at(struct plan *plan, int64_t position)
{
    plan->is_done = true;
    plan->has_more = position < plan->snapshot.next_ordinal;
    plan->next_position = position;
    counter_add(COUNTER_PLAN_FILES, plan->count);
    return true;
}

/* A full page ends only at a file that the reader will get, or `next` would betray hidden ones. */
static bool take(struct plan *plan, struct arena *arena, const struct candidate *candidate,
                 struct error *err)
{
    struct walk *walk = plan->walk;
    struct planned_file file;

    if (candidate->job && candidate->job->error.code) {
        *err = candidate->job->error;
        return fail_within(err, "a file that version %" PRId64 " added", candidate->file.added);
    }
    walk->taken++;
    walk->has_advanced = true;
    if (!yields(plan, candidate, &file))
        return true;
    if (walk->page_size && plan->count == walk->page_size)
        return end_at(plan, candidate->file.ordinal);
    if (plan->count == PLAN_MAX_FILES)
        return fail(err, ERR_PLAN_TOO_LARGE,
                    "the plan has more than %d files; give a \"page_size\" or a narrower filter",
                    PLAN_MAX_FILES);
    *ARENA_PUSH(arena, plan->files, plan->count) = file;
    return true;
}

bool plan_advance(struct plan *plan, struct caller *caller, struct latch *latch, struct error *err)
{
    struct walk *walk = plan->walk;

    while (!plan->is_done) {
        if (walk->taken == walk->count) {
            if (walk->position >= plan->snapshot.next_ordinal || is_out_of_time(walk))
                return end_at(plan, walk->position);
            if (!next_batch(plan, caller, err))
                return false;
            continue;
        }

        const struct candidate *candidate = &walk->candidates[walk->taken];
        if (!candidate->job && candidate_needs_work(candidate)) {
            if (is_out_of_time(walk))
                return end_at(plan, candidate->file.ordinal);
            start_work(plan, latch);
            return true;
        }
        if (!take(plan, caller->arena, candidate, err))
            return false;
    }
    return true;
}
