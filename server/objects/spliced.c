#include "objects/spliced.h"

#include <assert.h>

/* Short runs are read into memory, where they can be sent with one system call. */
#define SHORT_RUN (16 * (int64_t)KIB)
#define MAX_MEMORY (256 * (int64_t)KIB)
/* How much of a file is fetched at a time, to be saved. */
#define SAVED_AT_ONCE (32 * (int64_t)MIB)

/* The span that has an offset. */
static const struct span *span_at(const struct spliced_file *file, int64_t offset)
{
    size_t low = 0, high = file->span_count - 1;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (file->spans[middle].offset + file->spans[middle].size <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return &file->spans[low];
}

/* Adds a run for each span that is to be read now. Those that lack data yet get a range too. */
static size_t list_runs(struct arena *arena, const struct spliced_object *object, int64_t offset,
                        int64_t end, struct byte_runs *runs, struct object_range **ranges)
{
    int64_t memory = 0;
    size_t count = 0;

    for (const struct span *span = span_at(&object->file, offset); offset < end; span++) {
        int64_t start = span->donor_offset + offset - span->offset;
        struct byte_run run = {.size = MIN(span->offset + span->size, end) - offset};

        memory += run.size < SHORT_RUN ? run.size : 0;
        if (count == RANGES_AT_ONCE || memory > MAX_MEMORY)
            break;
        if (span->donor == LITERALS)
            run.data = object->file.literals.data + start;
        else
            *ARENA_PUSH(arena, *ranges, count) =
                (struct object_range){object->donors[span->donor], start, run.size};
        *ARENA_PUSH(arena, runs->items, runs->count) = run;
        offset += run.size;
    }
    return count;
}

static bool read_if_short(struct arena *arena, struct byte_run *run, struct error *err)
{
    if (run->size >= SHORT_RUN)
        return true;

    uint8_t *data = arena_alloc(arena, (size_t)run->size);
    run->data = data;
    return fd_read_at(run->fd, data, (size_t)run->size, run->offset) ||
           fail_errno(err, "cannot read from the store");
}

bool spliced_read(const struct store *store, struct arena *arena, const char *scratch,
                  const struct spliced_object *object, int64_t *offset, int64_t end,
                  struct byte_runs *runs, struct error *err)
{
    struct object_range *ranges = NULL;

    assert(*offset < end && end <= object->file.size);
    *runs = (struct byte_runs){0};

    size_t count = list_runs(arena, object, *offset, end, runs, &ranges);
    struct byte_run *stored = ARENA_ARRAY(arena, struct byte_run, count);
    if (!store_open_ranges(store, arena, scratch, ranges, count, stored, err))
        return false;
    for (struct byte_run *run = runs->items; run < runs->items + runs->count; run++) {
        *offset += run->size;
        if (run->data)
            continue;
        *run = *stored++;
        if (!read_if_short(arena, run, err))
            return false;
    }
    return true;
}

static bool write_runs(int fd, struct byte_runs runs, struct error *err)
{
    for (size_t i = 0; i < runs.count; i++)
        if (!fd_write_run(fd, runs.items[i]))
            return fail_errno(err, "cannot write a scratch file");
    return true;
}

bool spliced_save(const struct store *store, const char *scratch,
                  const struct spliced_object *object, const char *path, struct error *err)
{
    int fd = file_create(path);
    bool ok = fd >= 0 || fail_errno(err, "cannot write a scratch file");

    for (int64_t offset = 0; ok && offset < object->file.size;) {
        int64_t end = MIN(offset + SAVED_AT_ONCE, object->file.size);
        struct arena *arena = arena_new();
        struct byte_runs runs;

        ok = spliced_read(store, arena, scratch, object, &offset, end, &runs, err) &&
             write_runs(fd, runs, err);
        arena_free(arena);
    }
    return fd_done(fd, ok);
}
