#include "plan/scan_task.h"

#include <inttypes.h>

#include "base/files.h"
#include "base/log.h"
#include "metadata/files.h"
#include "plan/review.h"
#include "rows/stage.h"
#include "stats/measure.h"

/* Bounds the inline rows that are in memory at once. */
#define FETCH_BYTES (4 * MIB)

int64_t scan_task_bytes(const struct scan_task *task)
{
    int64_t bytes = 0;

    for (size_t i = 0; i < task->count; i++)
        bytes += task->slices[i].file.size;
    return bytes;
}

int64_t scan_task_version(const struct scan_task *task, const struct file_slice *slice)
{
    return task->edited_at ? task->edited_at : slice->file.added;
}

/* Copies as many committed files from the front as one fetch holds, and says how many that was. */
static bool fetch_inline(struct db *db, struct arena *arena, struct lineage lineage,
                         const struct file_slice *slices, size_t *count, const char *path,
                         struct error *err)
{
    struct buf text = {.arena = arena};
    struct ordinals ordinals = {0};
    struct bytes *contents;

    for (size_t i = 0, size = 0; i < *count && size < FETCH_BYTES && !slices[i].file.content.data;
         i++) {
        ordinals_add(arena, &ordinals, slices[i].file.ordinal);
        size += (size_t)slices[i].file.size;
    }
    *count = ordinals.count;
    if (!meta_read_contents(db, arena, lineage, ordinals, &contents, err))
        return false;
    for (size_t i = 0; i < ordinals.count; i++)
        buf_add(&text, contents[i]);
    return file_append(path, buf_bytes(&text), err);
}

static bool stage_inline(struct db *db, struct lineage lineage, const struct file_slice *slices,
                         size_t count, const char *path, struct error *err)
{
    bool ok = true;

    for (size_t done = 0, taken; ok && done < count; done += taken) {
        const struct file *next = &slices[done].file;
        struct arena *fetch = arena_new();

        taken = next->content.data ? 1 : count - done;
        ok = next->content.data
                 ? file_append(path, next->content, err)
                 : fetch_inline(db, fetch, lineage, slices + done, &taken, path, err);
        arena_free(fetch);
    }
    return ok;
}

/* Neighbouring inline files with one mapping make one source. */
bool scan_task_stage(struct workspace space, struct lineage lineage, const struct scan_task *task,
                     struct input *input, struct error *err)
{
    struct source *sources = ARENA_ARRAY(space.arena, struct source, task->count);

    input->sources = sources;
    input->count = 0;
    for (size_t start = 0, end; start < task->count; start = end) {
        const struct file_slice *first = &task->slices[start];
        struct source *source = &sources[input->count++];

        *source = (struct source){arena_printf(space.arena, "source-%zu", start),
                                  first->mapping->root, first->file.rows};
        for (end = start + 1; first->file.is_inline && end < task->count &&
                              task->slices[end].file.mapping == first->file.mapping;
             end++)
            source->rows += task->slices[end].file.rows;
        if (!(first->file.is_inline
                  ? stage_inline(space.db, lineage, first, end - start,
                                 worker_path(space.worker, space.arena, source->file), err)
                  : worker_stage(space.worker, space.arena, space.backend->store, first->file.key,
                                 source->file, err)))
            return false;
        if (first->file.awaits_measuring && !review_mapping(space, lineage, first, source, err))
            return false;
    }
    return true;
}

bool scan_task_measure(struct workspace space, struct lineage lineage, const struct scan_task *task,
                       const struct input *staged, struct arena *results, struct error *err)
{
    struct file *file = &task->slices->file;
    struct measurement found;

    if (!stats_measure(space.worker, space.arena, staged, &PREDICATE_TRUE, &found, err))
        return false;
    /* Another reader might find rows that the scan did not. */
    if (found.rows != file->rows)
        return fail(err, ERR_UNREADABLE_FILE, "it does not hold the rows that its footer counts");
    if (results) {
        file->stats = bytes_copy(results, found.stats);
        file->is_measured = true;
    }
    return meta_record_measurement(space.db, lineage, file->ordinal, found.stats, err);
}

struct bytes scan_task_selection(struct arena *arena, const struct scan_task *task)
{
    int64_t rows = 0, chosen = 0, offset = 0;

    for (size_t i = 0; i < task->count; i++) {
        rows += task->slices[i].file.rows;
        chosen += task->slices[i].rows.count;
    }
    if (chosen == rows)
        return (struct bytes){0};

    size_t size = howmany((size_t)rows, 8);
    uint8_t *selection = arena_alloc(arena, size);
    for (size_t i = 0; i < task->count; offset += task->slices[i++].file.rows)
        row_set_mark(task->slices[i].rows, selection, offset);
    return (struct bytes){selection, size};
}

struct bytes scan_task_selection_within(struct arena *arena, const struct scan_task *task,
                                        struct bytes selection)
{
    return row_selection_within(arena, scan_task_selection(arena, task), selection);
}

struct scan_task scan_task_narrow(struct arena *arena, const struct scan_task *task,
                                  struct bytes selection)
{
    struct scan_task narrowed = {.position = task->position, .edited_at = task->edited_at};
    int64_t offset = 0;

    for (size_t i = 0; i < task->count; offset += task->slices[i++].file.rows) {
        struct file_slice slice = task->slices[i];

        slice.rows = row_set_selected(arena, slice.rows, selection, offset);
        if (slice.rows.count > 0)
            *ARENA_PUSH(arena, narrowed.slices, narrowed.count) = slice;
    }
    return narrowed;
}

bool scan_task_is_at_fault(enum error_code code)
{
    return code == ERR_NOT_FOUND || code == ERR_INVALID_PARQUET || code == ERR_UNREADABLE_FILE;
}

bool scan_task_report(struct db *db, struct lineage lineage, const struct scan_task *task,
                      struct error *failure)
{
    const struct file *file = &task->slices->file;
    struct error err;

    db_release(db);
    if (!scan_task_is_at_fault(failure->code) || task->count != 1 || !file->added ||
        meta_report_unreadable(db, lineage, file, failure->detail, &err))
        return false;
    if (err.code == ERR_STALE)
        *failure = err;
    else
        log_event(LOG_WARNING, "unreadable_file_not_listed",
                  log_number("table_id", lineage.relation_id), log_number("file", file->ordinal),
                  log_text("cause", err.detail));
    return false;
}

bool scan_task_blame(const struct scan_task *task, const struct error *cause, struct error *err)
{
    *err = *cause;
    if (scan_task_is_at_fault(err->code))
        err->code = ERR_UNREADABLE_FILE; /* the request is sound; it is the store that is not */
    if (err->code != ERR_UNREADABLE_FILE && err->code != ERR_WORKER_FAILED)
        return false;
    return fail_within(err, "a file that version %" PRId64 " added", task->slices->file.added);
}
