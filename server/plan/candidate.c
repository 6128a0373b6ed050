#include "plan/candidate.h"

#include <assert.h>

#include "stats/verdict.h"

struct candidate_job {
    struct job job;
    const struct plan_reader *reader;
    struct candidate *candidate;
    struct arena *results; /* outlives the job, and no other thread allocates in it */
};

static bool is_whole(const struct file_slice *slice)
{
    return slice->rows.count == slice->file.rows;
}

static enum decision decide_with_all_visible(const struct plan_reader *reader,
                                             const struct candidate *candidate)
{
    if (!candidate->is_plain && !reader->accepts_mappings)
        return DECISION_EXTRACT;
    if (!is_whole(candidate->task.slices) && !reader->accepts_deletes)
        return DECISION_EXTRACT;
    return DECISION_ORIGINAL;
}

static enum decision decide_with_some_hidden(const struct plan_reader *reader, struct arena *arena,
                                             const struct candidate *candidate)
{
    const struct predicate *visible = &reader->visibility.rows;
    const struct file *file = &candidate->task.slices->file;

    if (file->is_measured && !stats_may_match(arena, &reader->wanted, file->stats))
        return DECISION_SKIP;
    if (!candidate->is_plain || !is_whole(candidate->task.slices))
        return DECISION_EXTRACT;
    if (file->is_measured)
        return stats_prove(arena, visible, file->stats) ? DECISION_ORIGINAL : DECISION_EXTRACT;
    if (file->awaits_measuring || stats_suggest(arena, visible, file->stats))
        return DECISION_MEASURE;
    return DECISION_EXTRACT;
}

void candidate_decide(const struct plan_reader *reader, struct arena *arena,
                      struct candidate *candidate)
{
    const struct file_slice *first = candidate->task.slices;

    if (first->file.is_inline || first->mapping->root->needs_worker)
        candidate->decision = DECISION_EXTRACT;
    else if (predicate_is_true(&reader->visibility.rows))
        candidate->decision = decide_with_all_visible(reader, candidate);
    else
        candidate->decision = decide_with_some_hidden(reader, arena, candidate);
    if (candidate->decision == DECISION_EXTRACT)
        candidate->extract.key = extract_key(arena, &reader->recipe, &candidate->task);
}

bool candidate_needs_job(const struct candidate *candidate)
{
    if (candidate->job)
        return false;
    return candidate->decision == DECISION_MEASURE ||
           (candidate->decision == DECISION_EXTRACT && !candidate->extract.is_built);
}

static bool measure_and_extract(const struct candidate_job *job, struct workspace workspace,
                                struct error *err)
{
    const struct plan_reader *reader = job->reader;
    const struct extract_recipe *recipe = &reader->recipe;
    struct candidate *candidate = job->candidate;
    struct input input = {.schema = recipe->current};

    if (!quota_check(reader->backend->extract_bytes, reader->principal, err))
        return false;
    if (!scan_task_stage(workspace, recipe->lineage, &candidate->task, &input, err))
        return false;
    if (candidate->decision == DECISION_MEASURE) {
        if (!scan_task_measure(workspace, recipe->lineage, &candidate->task, &input, job->results,
                               err))
            return false;
        candidate_decide(reader, workspace.arena, candidate);
    }
    assert(candidate->decision != DECISION_MEASURE);
    if (candidate->decision != DECISION_EXTRACT)
        return true;
    return extract_build(workspace, recipe, &candidate->task, &input, &candidate->extract, err);
}

static bool run_job(struct job *generic, struct worker *worker, struct arena *scratch,
                    struct error *err)
{
    const struct candidate_job *job = CONTAINER_OF(generic, struct candidate_job, job);
    const struct plan_reader *reader = job->reader;
    struct extract *extract = &job->candidate->extract;
    struct db db = {reader->backend->database};
    const struct workspace workspace = {
        .backend = reader->backend, .worker = worker, .db = &db, .arena = scratch};

    bool ok = measure_and_extract(job, workspace, err);
    if (!ok)
        scan_task_report(&db, reader->recipe.lineage, &job->candidate->task, err);
    quota_charge(reader->backend->extract_bytes, reader->principal, extract->size);
    extract->stats = bytes_copy(job->results, extract->stats);
    extract->sources = bytes_copy(job->results, extract->sources);
    db_release(&db);
    return ok;
}

void candidate_start_job(const struct plan_reader *reader, struct arena *arena,
                         struct candidate *candidate, struct latch *latch)
{
    struct candidate_job *job = ARENA_NEW(arena, struct candidate_job);

    assert(candidate_needs_job(candidate));
    *job = (struct candidate_job){
        .job = {.run = run_job, .bytes = scan_task_bytes(&candidate->task)},
        .reader = reader,
        .candidate = candidate,
        .results = arena_child(arena),
    };
    candidate->job = &job->job;
    worker_pool_submit(reader->backend->workers, &job->job, reader->principal, latch);
}
