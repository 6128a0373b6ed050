#include "transaction/search.h"

#include <inttypes.h>

#include "ingest/produce.h"
#include "plan/walk.h"
#include "rows/scratch.h"
#include "stats/verdict.h"
#include "transaction/operations.h"

enum { FILES_AT_ONCE = 1024 };

/* The search of one scan task. */
struct probe {
    struct job job; /* first, so that a job is its probe */
    bool (*work)(struct probe *probe, struct workspace space, struct input *input,
                 struct error *err);
    const struct search *search;
    const struct scan_task *task;
    struct arena *results;

    struct scan_task found;
    struct file produced;
    struct held_rows keys;
};

static const struct backend *backend_of(const struct search *search)
{
    return search->tx->draft->writer->backend;
}

static bool run(struct job *job, struct worker *worker, struct arena *scratch, struct error *err)
{
    struct probe *probe = (struct probe *)job;
    const struct table *table = &probe->search->working->table;
    const struct backend *backend = backend_of(probe->search);
    struct input input = {table->schema->root};
    struct db db = {backend->database};
    const struct workspace space = {backend, worker, &db, scratch};

    bool ok = scan_task_stage(space, table->lineage, probe->task, &input, err) &&
              probe->work(probe, space, &input, err);
    ok = ok || scan_task_report(&db, table->lineage, probe->task, err);
    db_release(&db);
    return ok;
}

static void start(struct probe *probe, struct arena *arena)
{
    probe->job.run = run;
    probe->job.is_for_write = true;
    probe->job.bytes = scan_task_bytes(probe->task);
    probe->results = arena_child(arena);
    worker_pool_submit(backend_of(probe->search)->workers, &probe->job,
                       probe->search->tx->caller->principal->id, probe->search->tx->draft->latch);
}

static bool stage_held(struct worker *worker, struct arena *arena, const struct held_rows *held,
                       const struct input **input, struct error *err)
{
    struct source *source = ARENA_NEW(arena, struct source);

    *input = NULL;
    if (!held)
        return true;
    *source = (struct source){.mapping = held->mapping};
    *input = arena_copy(arena, &(struct input){held->schema, source, 1}, sizeof(struct input));
    return scratch_give(worker, arena, held->bytes, &source->file, err);
}

bool search_needs_proof(const struct search *search)
{
    return search->working->erasures != NULL;
}

/* The file is here anyway, and once it is measured the next erase need not read it. */
static bool measure_for_erase(const struct probe *probe, struct workspace space,
                              const struct input *input, struct error *err)
{
    const struct file *file = &probe->task->slices->file;

    if (!search_needs_proof(probe->search) || file->is_measured || !file->added)
        return true;
    return scan_task_measure(space, probe->search->working->table.lineage, probe->task, input, NULL,
                             err);
}

static bool find_rows(struct probe *probe, struct workspace space, struct input *input,
                      struct error *err)
{
    const struct search *search = probe->search;
    struct copy_order order = {input};
    const struct input *keys;
    struct bytes selection;

    if (!measure_for_erase(probe, space, input, err) ||
        !stage_held(space.worker, space.arena, search->keys, &keys, err) ||
        !rows_select(space.worker, space.arena, input, &search->rows, keys, &selection, err))
        return false;
    probe->found = scan_task_narrow(probe->results, probe->task, selection);
    if (!search->values || probe->found.count == 0)
        return true;
    order.selection = scan_task_selection_within(space.arena, probe->task, selection);
    return stage_held(space.worker, space.arena, search->values, &order.values, err) &&
           produce_file(space, order, &search->allowed, probe->results, &probe->produced, err);
}

/* Whether statistics show that the search finds every row of the scan task, and needs no more of
 * it. */
static bool is_proven(const struct search *search, struct arena *arena,
                      const struct scan_task *task)
{
    bool proven = !search->keys && !search->values;

    for (size_t i = 0; proven && i < task->count; i++) {
        const struct file *file = &task->slices[i].file;

        proven = predicate_is_true(&search->rows) ||
                 (file->is_measured && stats_prove(arena, &search->rows, file->stats));
    }
    return proven;
}

/* A few at a time, so that one large search does not keep every other request from the workers. */
static bool probe_tasks(const struct search *search, struct arena *arena,
                        const struct scan_task *tasks, size_t count, struct probe **probes,
                        struct error *err)
{
    size_t round = 2 * worker_pool_size(backend_of(search)->workers);

    *probes = ARENA_ARRAY(arena, struct probe, count);
    for (size_t done = 0, next = 0; done < count;) {
        for (size_t started = 0; next < count && started < round; next++) {
            struct probe *probe = &(*probes)[next];

            *probe = (struct probe){.work = find_rows, search, &tasks[next], .found = tasks[next]};
            if (!is_proven(search, arena, probe->task)) {
                start(probe, arena);
                started++;
            }
        }
        transaction_wait(search->tx);
        for (; done < next; done++)
            if ((*probes)[done].job.error.code)
                return scan_task_blame(&tasks[done], &(*probes)[done].job.error, err);
    }
    return true;
}

static bool take_findings(const struct search *search, struct arena *arena,
                          const struct probe *probe, int64_t *deleted, struct error *err)
{
    struct working_table *working = search->working;
    const struct file_slice *whole = probe->task->slices;

    for (size_t i = 0; i < probe->found.count; i++) {
        const struct file_slice *found = &probe->found.slices[i];

        while (whole->file.ordinal != found->file.ordinal)
            whole++;
        working_set(working, whole, row_set_minus(arena, whole->rows, found->rows));
        *deleted += found->rows.count;
    }
    if (probe->produced.rows == 0)
        return true;

    struct file *file = arena_copy(working->arena, &probe->produced, sizeof(*file));
    file->stats = bytes_copy(working->arena, file->stats);
    return draft_add_file(search->tx->draft, &working->table, file, err);
}

static bool delete_from(const struct search *search, struct arena *arena, struct scan_task *tasks,
                        size_t count, int64_t *deleted, struct error *err)
{
    struct probe *probes;
    size_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        tasks[i].count = working_overlay(search->working, tasks[i].slices, tasks[i].count);
        if (tasks[i].count)
            tasks[kept++] = tasks[i];
    }
    if (!probe_tasks(search, arena, tasks, kept, &probes, err))
        return false;
    for (size_t i = 0; i < kept; i++)
        if (!take_findings(search, arena, &probes[i], deleted, err))
            return false;
    return true;
}

static struct walk *begin_walk(const struct search *search, struct arena *arena,
                               struct snapshot from, struct snapshot to)
{
    const struct table *table = &search->working->table;
    const struct predicate *rows = &search->rows;
    const struct walk_spec spec = {backend_of(search),
                                   table->lineage,
                                   from,
                                   to,
                                   {table->schema->root},
                                   rows,
                                   rows,
                                   rows,
                                   .needs_proof = search_needs_proof(search)};

    return walk_new(arena, &spec, (struct scan_cursor){0});
}

static bool delete_unwalked(const struct search *search, struct arena *arena, size_t own_files,
                            int64_t *deleted, struct error *err)
{
    struct scan_task *tasks = NULL;
    size_t count = 0;

    return search_find_unwalked(search, arena, own_files, &tasks, &count, err) &&
           delete_from(search, arena, tasks, count, deleted, err);
}

static bool delete_all_found(const struct search *search, struct arena *arena, size_t own_files,
                             int64_t *deleted, struct error *err)
{
    const struct working_table *working = search->working;
    struct walk *walk = begin_walk(search, arena, walk_origin(&working->base), working->base);
    struct arena *batch = arena_child(arena);
    struct scan_task *tasks;
    size_t count;

    if ((own_files || working->has_restored) &&
        !delete_unwalked(search, batch, own_files, deleted, err))
        return false;
    for (arena_reset(batch); !walk_is_done(walk); arena_reset(batch))
        if (!walk_next(walk, &search->tx->caller->db, batch, FILES_AT_ONCE, &tasks, &count, err) ||
            !delete_from(search, batch, tasks, count, deleted, err))
            return false;
    return true;
}

bool search_delete(const struct search *search, size_t own_files, int64_t *deleted,
                   struct error *err)
{
    struct arena *arena = arena_new();
    bool ok = delete_all_found(search, arena, own_files, deleted, err);

    arena_free(arena);
    return ok;
}

bool search_changes(const struct search *search, struct snapshot from, struct snapshot to,
                    bool may_scan, int64_t *version, struct error *err)
{
    struct arena *batch = arena_child(search->working->arena);
    struct walk *walk = begin_walk(search, search->working->arena, from, to);
    struct probe *probe;
    struct scan_task *tasks;
    size_t count;

    for (*version = 0; !*version && !walk_is_done(walk); arena_reset(batch)) {
        if (!walk_next(walk, &search->tx->caller->db, batch, FILES_AT_ONCE, &tasks, &count, err))
            return false;
        for (size_t i = 0; !*version && i < count; i++) {
            if (!may_scan && !is_proven(search, batch, &tasks[i]))
                return fail(err, ERR_STALE, "the table keeps changing; try again");
            if (!probe_tasks(search, batch, &tasks[i], 1, &probe, err))
                return false;
            if (probe->found.count)
                *version = scan_task_version(&probe->found, probe->found.slices);
        }
    }
    return true;
}

static bool copy_keys(struct probe *probe, struct workspace space, struct input *input,
                      struct error *err)
{
    struct held_rows *keys = &probe->keys;
    struct source copy = {scratch_name(space.arena, "parquet")};
    const struct input copied = {keys->schema, &copy, 1};
    struct bytes stats;
    int64_t repeats;

    input->schema = keys->schema;
    if (!rows_copy(space.worker, space.arena, &(struct copy_order){input, .output = copy.file},
                   &copy.rows, err) ||
        !measure_allowed(space.worker, space.arena, &copied, &PREDICATE_TRUE, &copy.rows, &stats,
                         err) ||
        !rows_count_repeats(space.worker, space.arena, &copied, &repeats, err))
        return false;
    if (repeats > 0)
        return fail(err, ERR_INVALID_ROW, "%" PRId64 " of the rows repeat the key of another",
                    repeats);
    probe->produced.stats = bytes_copy(probe->results, stats);
    return scratch_take(space.worker, probe->results, copy.file, &keys->bytes, err);
}

bool search_collect_keys(const struct search *search, const struct scan_task *files,
                         struct held_rows *keys, struct bytes *stats, struct error *err)
{
    struct probe probe = {.work = copy_keys, search, files, .keys = *keys};

    start(&probe, search->working->arena);
    transaction_wait(search->tx);
    *keys = probe.keys;
    *stats = probe.produced.stats;
    *err = probe.job.error;
    if (err->code == ERR_UNREADABLE_FILE)
        err->code = ERR_INVALID_PARQUET; /* the files are the sender's */
    return err->code == ERR_NONE;
}
