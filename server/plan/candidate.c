#include "plan/candidate.h"

#include "stats/verdict.h"

struct work {
    struct job job; /* first, so that a job is its work */
    const struct plan_reader *reader;
    struct candidate *candidate;
    struct arena *results;
};

static enum decision decide(const struct plan_reader *reader, struct arena *arena,
                            const struct candidate *c)
{
    const struct file *file = &c->task.slices->file;
    bool is_whole = c->task.slices->rows.count == file->rows, as_it_is = c->is_plain && is_whole;

    if (file->is_inline || c->task.slices->mapping->root->needs_worker)
        return DECISION_EXTRACT;
    if (predicate_is_true(&reader->visibility.rows))
        return (c->is_plain || reader->accepts_mappings) && (is_whole || reader->accepts_deletes)
                   ? DECISION_ORIGINAL
                   : DECISION_EXTRACT;
    if (!file->is_measured)
        return as_it_is && (file->awaits_measuring ||
                            stats_suggest(arena, &reader->visibility.rows, file->stats))
                   ? DECISION_MEASURE
                   : DECISION_EXTRACT;
    if (!stats_may_match(arena, &reader->wanted, file->stats))
        return DECISION_SKIP;
    return as_it_is && stats_prove(arena, &reader->visibility.rows, file->stats) ? DECISION_ORIGINAL
                                                                                 : DECISION_EXTRACT;
}

void candidate_decide(const struct plan_reader *reader, struct arena *arena,
                      struct candidate *candidate)
{
    candidate->decision = decide(reader, arena, candidate);
    if (candidate->decision == DECISION_EXTRACT)
        candidate->extract.key = extract_key(arena, &reader->recipe, &candidate->task);
}

bool candidate_needs_work(const struct candidate *candidate)
{
    return candidate->decision == DECISION_MEASURE ||
           (candidate->decision == DECISION_EXTRACT && !candidate->extract.is_built);
}

static bool measure(const struct work *work, struct workspace space, const struct input *input,
                    struct error *err)
{
    struct candidate *c = work->candidate;

    if (!scan_task_measure(space, work->reader->recipe.lineage, &c->task, input, work->results,
                           err))
        return false;
    candidate_decide(work->reader, space.arena, c);
    return true;
}

static bool run(struct job *job, struct worker *worker, struct arena *scratch, struct error *err)
{
    const struct work *work = (struct work *)job;
    const struct plan_reader *reader = work->reader;
    struct candidate *c = work->candidate;
    struct input input = {reader->recipe.current};
    struct db db = {reader->backend->database};
    const struct workspace space = {reader->backend, worker, &db, scratch};
    struct quota *quota = reader->backend->extract_bytes;

    bool ok = quota_check(quota, reader->principal, err) &&
              scan_task_stage(space, reader->recipe.lineage, &c->task, &input, err) &&
              (c->decision != DECISION_MEASURE || measure(work, space, &input, err)) &&
              (c->decision != DECISION_EXTRACT ||
               extract_build(space, &reader->recipe, &c->task, &input, &c->extract, err));
    ok = ok || scan_task_report(&db, reader->recipe.lineage, &c->task, err);
    quota_charge(quota, reader->principal, c->extract.size);
    c->extract.stats = bytes_copy(work->results, c->extract.stats);
    c->extract.sources = bytes_copy(work->results, c->extract.sources);
    db_release(&db);
    return ok;
}

void candidate_start_work(const struct plan_reader *reader, struct arena *arena,
                          struct candidate *candidate, struct latch *latch)
{
    struct work *work = ARENA_NEW(arena, struct work);

    *work = (struct work){{.run = run, .bytes = scan_task_bytes(&candidate->task)},
                          reader,
                          candidate,
                          arena_child(arena)};
    candidate->job = &work->job;
    worker_pool_submit(reader->backend->workers, &work->job, reader->principal, latch);
}
