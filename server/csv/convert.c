#include "csv/convert.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/parallel.h"
#include "csv/infer.h"
#include "csv/rejects.h"
#include "rows/scratch.h"

#define SAMPLE_BYTES (1 * (int64_t)MIB)
enum { SAMPLE_SOURCES = 16 };

/* How much larger the text is than its Parquet, before that is known, and at most. */
enum { USUAL_SHRINKAGE = 3, MOST_SHRINKAGE = 30 };

enum pass {
    PASS_SAMPLE, /* profiles the first rows */
    PASS_TRIAL,  /* writes by the guess, and becomes a survey if that fails */
    PASS_SURVEY, /* profiles the rest */
    PASS_FINAL   /* writes by profiles that are complete */
};

struct run {
    struct conversion *conversion;
    struct worker *worker;
    struct csv_plan plan;
    enum pass pass;
    int64_t batch_bytes;
    struct arena *source_arena, *batch_arena;
    const char *unstored; /* NULL, or the file of the batch before */
};

struct batch {
    struct run *run;
    struct csv_job *job;
    const char *file;     /* NULL if it writes none */
    struct bytes listing; /* of its faults, in a pass that writes */
};

static bool is_writing(const struct run *run)
{
    return run->pass == PASS_TRIAL || run->pass == PASS_FINAL;
}

static struct csv_job *job_for(const struct run *run, size_t index)
{
    const struct csv_source *source = &run->plan.sources[index];
    const struct csv_layout *layout = &source->layout;
    struct csv_job *job = csv_job_new(run->worker, run->source_arena, layout->file, layout->width);

    job->dialect = layout->dialect;
    job->source = (uint32_t)index;
    job->first_line = layout->first_line;
    job->has_header = run->plan.options.header != false;
    job->is_wary = run->plan.options.header == NOT_GIVEN && layout->width > 1;
    job->is_last = run->pass == PASS_SAMPLE;
    for (size_t i = 0; i < layout->width; i++)
        job->fields[i].role = source->columns[i] == FIELD_VACANT ? ROLE_VACANT : ROLE_IGNORED;
    return job;
}

/* The job carries the columns' profiles to the worker and back. */
static bool run_job(struct batch *batch, struct error *err)
{
    struct run *run = batch->run;
    struct csv_job *job = batch->job;
    struct bytes *listing = is_writing(run) ? &batch->listing : NULL;
    const int *columns = run->plan.sources[job->source].columns;
    const struct csv_output output = {csv_plan_select(run->batch_arena, &run->plan, job->source),
                                      batch->file};

    job->bytes = run->pass == PASS_SAMPLE ? SAMPLE_BYTES : run->batch_bytes;
    job->stops_at_fault = is_writing(run) && !run->conversion->keeps_rejects;
    for (size_t i = 0; i < job->width; i++)
        if (columns[i] >= 0)
            job->fields[i] = run->plan.columns[columns[i]].field;
    if (!csv_job_run(run->worker, run->batch_arena, job, output, listing, err))
        return false;
    for (size_t i = 0; i < job->width; i++)
        if (columns[i] >= 0)
            run->plan.columns[columns[i]].field.profile = job->fields[i].profile;
    return true;
}

/* The first fault is an error, unless rows that are still to come may show that it is none. */
static bool judge_faults(struct run *run, size_t source, struct bytes listing, struct error *err)
{
    struct csv_record record;

    if (run->conversion->keeps_rejects)
        return csv_rejects_add(run->conversion, &run->plan, source, listing, err);
    if (!csv_listing_take(run->batch_arena, &listing, &record, err))
        return false;

    const struct csv_blame blame = csv_blame_of(&run->plan, source, &record);
    bool is_of_value = blame.field && record.fault > FAULT_NULL;
    if (run->pass == PASS_FINAL || !is_of_value || !csv_may_change(&run->plan, blame.field))
        return csv_refuse_record(run->batch_arena, &record, &blame, err);
    run->pass = PASS_SURVEY;
    return true;
}

/* Sizes the next batch by how well this one has shrunk. */
static void aim_at_file_size(struct run *run, const char *path, int64_t bytes)
{
    struct stat status;

    if (stat(path, &status) != 0 || bytes < run->batch_bytes)
        return;

    double shrinkage = (double)bytes / (double)status.st_size;
    run->batch_bytes =
        (int64_t)(MAX(1, MIN(shrinkage, MOST_SHRINKAGE)) * (double)run->conversion->file_size);
}

static bool keep_rows(struct run *run, const struct csv_job *job, const char *file,
                      struct error *err)
{
    bool is_wanted = is_writing(run) && job->progress.rows > 0;

    run->conversion->rows += job->progress.rows;
    if (!file)
        return true;

    const char *path = worker_path(run->worker, run->batch_arena, file);
    if (!is_wanted)
        return unlink(path) == 0 || fail_errno(err, "cannot remove a scratch file");
    aim_at_file_size(run, path, job->progress.bytes);
    run->unstored = arena_strdup(run->conversion->workspace.arena, file);
    return true;
}

static bool store_file(struct run *run, struct error *err)
{
    const char *file = run->unstored;

    run->unstored = NULL;
    return !file || conversion_add_written(run->conversion, file, err);
}

/* The worker reads a batch while the last one's file is stored. The two share no arena. */
static bool read_or_store(void *argument, size_t step, struct error *err)
{
    struct batch *batch = argument;

    return step == 0 ? run_job(batch, err) : store_file(batch->run, err);
}

static bool read_batch(struct run *run, struct csv_job *job, struct error *err)
{
    bool has_file = is_writing(run) && !run->conversion->is_dry_run;
    struct batch batch = {run, job};

    arena_reset(run->batch_arena);
    batch.file = has_file ? scratch_name(run->batch_arena, "parquet") : NULL;
    if (!parallel_for(run->unstored ? 2 : 1, 2, read_or_store, &batch, err))
        return false;
    if (run->pass != PASS_FINAL && csv_infer(&run->plan) && run->pass == PASS_TRIAL)
        run->pass = PASS_SURVEY;
    if (is_writing(run) && batch.listing.size &&
        !judge_faults(run, job->source, batch.listing, err))
        return false;
    return keep_rows(run, job, batch.file, err);
}

static bool read_source(struct run *run, size_t index, int64_t *bytes, struct error *err)
{
    arena_reset(run->source_arena);

    struct csv_job *job = job_for(run, index);
    do {
        if (!read_batch(run, job, err)) {
            if (!job->progress.is_at_end)
                worker_stop(run->worker); /* it has the file open */
            return csv_fail_in(&run->plan.sources[index], err);
        }
        *bytes += job->progress.bytes;
    } while (!job->progress.is_at_end && !job->is_last);
    return true;
}

/* The files of an earlier pass stay pending objects, which are collected in time. */
static bool make_pass(struct run *run, enum pass pass, struct error *err)
{
    struct conversion *conversion = run->conversion;
    int64_t bytes = 0;

    run->pass = pass;
    conversion->rows = conversion->rejected = 0;
    conversion->rejects = NULL;
    conversion->files = NULL;
    conversion->file_count = 0;
    for (size_t i = 0; i < run->plan.source_count; i++) {
        if (run->plan.sources[i].layout.width && !read_source(run, i, &bytes, err))
            return false;
        if (pass == PASS_SAMPLE && (bytes >= SAMPLE_BYTES || i + 1 == SAMPLE_SOURCES))
            break;
    }
    return store_file(run, err);
}

static bool convert(struct run *run, struct error *err)
{
    struct conversion *conversion = run->conversion;

    if (!csv_plan_make(conversion, &run->plan, err))
        return false;
    conversion->columns = run->plan.count ? run->plan.schema : conversion->table;
    if (run->plan.count == 0)
        return conversion->table ||
               fail(err, ERR_INVALID_ROW, "there is no header and no row to make a table from");
    if (!make_pass(run, PASS_SAMPLE, err) || !make_pass(run, PASS_TRIAL, err))
        return false;
    if (!csv_check_settled(run->batch_arena, &run->plan, err))
        return false;
    if (run->pass == PASS_SURVEY && !make_pass(run, PASS_FINAL, err))
        return false;
    csv_report(&run->plan, conversion->read_as);
    return true;
}

bool csv_convert(struct conversion *conversion, struct error *err)
{
    struct run run = {
        .conversion = conversion,
        .worker = conversion->workspace.worker,
        .batch_bytes = USUAL_SHRINKAGE * conversion->file_size,
        .source_arena = arena_new(),
        .batch_arena = arena_new(),
    };
    bool ok = convert(&run, err);

    arena_free(run.source_arena);
    arena_free(run.batch_arena);
    return ok;
}
