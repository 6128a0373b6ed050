#include "plan/candidate.h"

#include "stats/verdict.h"

struct work {
    struct job job; /* first, so that a job is its work */
    const struct view *view;
    struct candidate *candidate;
    struct arena *results;
};

static enum decision decide(const struct view *view, struct arena *arena, const struct candidate *c)
{
    const struct file *file = &c->unit.pieces->file;
    bool is_whole = c->unit.pieces->rows.count == file->rows, as_it_is = c->is_plain && is_whole;

    if (file->is_inline || c->unit.pieces->mapping->root->needs_worker)
        return DECISION_EXTRACT;
    if (predicate_is_true(&view->sight.rows))
        return (c->is_plain || view->accepts_mappings) && (is_whole || view->accepts_deletes)
                   ? DECISION_ORIGINAL
                   : DECISION_EXTRACT;
    if (!file->is_measured)
        return as_it_is && (file->awaits_measuring ||
                            stats_suggest(arena, &view->sight.rows, file->stats))
                   ? DECISION_MEASURE
                   : DECISION_EXTRACT;
    if (!stats_may_match(arena, &view->wanted, file->stats))
        return DECISION_SKIP;
    return as_it_is && stats_prove(arena, &view->sight.rows, file->stats) ? DECISION_ORIGINAL
                                                                          : DECISION_EXTRACT;
}

void candidate_decide(const struct view *view, struct arena *arena, struct candidate *candidate)
{
    candidate->decision = decide(view, arena, candidate);
    if (candidate->decision == DECISION_EXTRACT)
        candidate->extract.key = extract_key(arena, &view->recipe, &candidate->unit);
}

bool candidate_needs_work(const struct candidate *candidate)
{
    return candidate->decision == DECISION_MEASURE ||
           (candidate->decision == DECISION_EXTRACT && !candidate->extract.is_built);
}

static bool measure(const struct work *work, struct worker *worker, struct db *db,
                    const struct input *input, struct error *err)
{
    struct candidate *c = work->candidate;

    if (!unit_measure(worker, db, work->view->recipe.table, &c->unit, input, work->results, err))
        return false;
    candidate_decide(work->view, db->arena, c);
    return true;
}

static bool run(struct job *job, struct worker *worker, struct arena *scratch, struct error *err)
{
    const struct work *work = (struct work *)job;
    const struct view *view = work->view;
    struct candidate *c = work->candidate;
    struct input input = {view->recipe.current};
    struct db db = {view->planner->database, scratch};
    struct quota *quota = view->planner->extract_bytes;

    bool ok =
        quota_check(quota, view->principal, err) &&
        unit_stage(view->planner, worker, &db, view->recipe.table, &c->unit, &input, err) &&
        (c->decision != DECISION_MEASURE || measure(work, worker, &db, &input, err)) &&
        (c->decision != DECISION_EXTRACT || extract_build(view->planner, worker, &db, &view->recipe,
                                                          &c->unit, &input, &c->extract, err));
    ok = ok || unit_report(&db, view->recipe.table, &c->unit, err);
    quota_charge(quota, view->principal, c->extract.size);
    c->extract.stats = bytes_copy(work->results, c->extract.stats);
    c->extract.sources = bytes_copy(work->results, c->extract.sources);
    db_release(&db);
    return ok;
}

void candidate_start_work(const struct view *view, struct arena *arena, struct candidate *candidate,
                          struct latch *latch)
{
    struct work *work = ARENA_NEW(arena, struct work);

    *work = (struct work){
        {.run = run, .bytes = unit_bytes(&candidate->unit)}, view, candidate, arena_child(arena)};
    candidate->job = &work->job;
    worker_pool_submit(view->planner->workers, &work->job, view->principal, latch);
}
