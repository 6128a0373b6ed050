#include "transaction/search_job.h"

static bool run(struct job *generic, struct worker *worker, struct arena *scratch,
                struct error *err)
{
    struct search_job *job = CONTAINER_OF(generic, struct search_job, job);
    const struct table *table = &job->search->working->table;
    const struct backend *backend = job->search->tx->draft->writer->backend;
    struct input input = {table->schema->root};
    struct db db = {backend->database};
    const struct workspace workspace = {
        .backend = backend, .worker = worker, .db = &db, .arena = scratch};

    bool ok = job->needs ? scan_task_stage_part(workspace, table->lineage, job->task, *job->needs,
                                                &input, err)
                         : scan_task_stage(workspace, table->lineage, job->task, &input, err);
    ok = ok && job->work(job, workspace, &input, err);
    if (!ok)
        scan_task_report(&db, table->lineage, job->task, err);
    db_release(&db);
    return ok;
}

void search_job_start(struct search_job *job, struct arena *arena)
{
    const struct transaction *tx = job->search->tx;

    job->job.run = run;
    job->job.is_for_write = true;
    job->job.bytes = scan_task_bytes(job->task);
    job->results = arena_child(arena);
    worker_pool_submit(tx->draft->writer->backend->workers, &job->job, tx->caller->principal->id,
                       tx->draft->latch);
}
