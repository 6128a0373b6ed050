#include "rows/stage.h"

#include <assert.h>
#include <fcntl.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/metrics.h"
#include "objects/spliced.h"
#include "parquet/rewrite.h"
#include "rows/scratch.h"

/* The worker's SQL finds a row's number in a tree of the ranges. The last one takes all the rest.
 */
enum { MAX_RANGES = 1024 };

/* Readers look only at a file's end, so the old footer can stay where it is. */
static bool append_footer(const struct worker *worker, struct arena *arena, const char *path,
                          bool is_raw, struct error *err)
{
    int fd = fd_keep(arena, open(path, O_WRONLY | O_APPEND | O_CLOEXEC));
    struct bytes file, ending;
    struct footer footer;

    if (fd < 0)
        return fail_errno(err, "cannot copy a file for the worker");
    if (!file_map(arena, path, &file, err) ||
        !footer_read(arena, file, (int64_t)file.size, &footer, err))
        return false;

    struct page_sink pages = {fd, (int64_t)file.size,
                              clock_monotonic() + worker->limits.timeout_seconds * SECOND};
    counter_add(COUNTER_STAGED_BYTES, file.size);
    footer.int96_as_bytes = is_raw;
    if (!footer_for_worker(arena, file, &footer, &pages, &ending, err))
        return false;
    return fd_write_all(fd, ending) || fail_errno(err, "cannot copy a file for the worker");
}

static bool stage(const struct worker *worker, const struct store *store, struct object_key key,
                  const char *path, bool is_raw, struct error *err)
{
    struct arena *arena = arena_new(); /* the caller's may see many files staged */

    bool ok =
        store_get_file(store, key, path, err) && append_footer(worker, arena, path, is_raw, err);
    arena_free(arena);
    return ok;
}

bool worker_stage(const struct worker *worker, struct arena *arena, const struct store *store,
                  struct object_key key, const char *name, struct error *err)
{
    return stage(worker, store, key, worker_path(worker, arena, name), false, err);
}

bool worker_stage_raw(const struct worker *worker, struct arena *arena, const struct store *store,
                      struct object_key key, const char *name, struct error *err)
{
    return stage(worker, store, key, worker_path(worker, arena, name), true, err);
}

/* The runs of row groups that have any of the rows. */
static size_t find_sections(struct arena *arena, const struct footer *footer, struct row_set rows,
                            struct section **sections)
{
    size_t count = 0;

    for (const struct row_group *group = footer->groups;
         group < footer->groups + footer->group_count; group++) {
        struct section *last = count ? &(*sections)[count - 1] : NULL;
        int64_t end = group->first_row + group->rows;

        if (row_set_count_within(rows, (struct row_range){group->first_row, end}) == 0)
            continue;
        if (last && (last->first_row + last->rows == group->first_row || count == MAX_RANGES))
            last->rows = end - last->first_row;
        else
            *ARENA_PUSH(arena, *sections, count) =
                (struct section){0, group->first_row, group->rows};
    }
    return count;
}

/* Marks the wanted fields, and gives the mapping of just those. A file needs at least one. */
static const struct field *choose_fields(struct arena *arena, const struct field *root,
                                         struct column_set columns, bool *is_wanted)
{
    struct column_set tops = column_set_tops(arena, columns);
    struct field *mapping = ARENA_NEW(arena, struct field);

    mapping->type = root->type;
    for (size_t i = 0; i < root->count; i++) {
        bool is_last_chance = mapping->count == 0 && i == root->count - 1;

        is_wanted[i] = is_last_chance || column_set_has(tops, root->children[i].column);
        if (is_wanted[i])
            *ARENA_PUSH(arena, mapping->children, mapping->count) = root->children[i];
    }
    return mapping;
}

bool worker_stage_part(const struct worker *worker, struct arena *arena, const struct store *store,
                       struct object_key key, const struct footer *footer, struct file_part part,
                       struct source *source, struct error *err)
{
    bool *is_wanted = ARENA_ARRAY(arena, bool, footer->root->count);
    struct section *sections = NULL;
    size_t count = find_sections(arena, footer, part.rows, &sections);
    struct row_range *ranges = ARENA_ARRAY(arena, struct row_range, count);

    assert(count > 0);
    for (size_t i = 0; i < count; i++)
        ranges[i] =
            (struct row_range){sections[i].first_row, sections[i].first_row + sections[i].rows};
    *source =
        (struct source){.file = scratch_name(arena, "parquet"),
                        .mapping = choose_fields(arena, footer->root, part.columns, is_wanted),
                        .rows = footer->rows,
                        .ranges = ranges,
                        .range_count = count};

    const struct spliced_object staged = {
        splice_for_worker(arena, footer, is_wanted, sections, count), &key};
    counter_add(COUNTER_STAGED_BYTES, (uint64_t)staged.file.size);
    return spliced_save(store, worker->directory, &staged, worker_path(worker, arena, source->file),
                        err);
}
