#include "store/ranges.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "store/driver.h"

/* Reading through a gap of this size takes less time than another call. */
#define MAX_GAP (128 * (int64_t)KIB)

struct wanted_range {
    struct object_range range;
    struct byte_run *run;
};

static int compare_keys(struct object_key a, struct object_key b)
{
    return memcmp(&a, &b, sizeof(a));
}

static int compare_ranges(const void *a, const void *b)
{
    const struct wanted_range *left = a, *right = b;
    int order = compare_keys(left->range.key, right->range.key);

    return order ? order
                 : (left->range.offset > right->range.offset) -
                       (left->range.offset < right->range.offset);
}

static bool cut_short(struct error *err)
{
    return fail(err, ERR_INVALID_PARQUET, "the stored file is shorter than its footer says");
}

static bool fetch(const struct store *store, struct object_range range, int fd, struct error *err)
{
    off_t start = lseek(fd, 0, SEEK_END);

    if (!store->driver->get_range(store, range, fd, err))
        return false;
    return lseek(fd, 0, SEEK_END) - start == range.size || cut_short(err);
}

/* Gives how many of the sorted ranges, from the first, are read together, and what covers them. */
static size_t cover(const struct wanted_range *wanted, size_t count, int64_t max_gap,
                    struct object_range *all)
{
    size_t taken = 1;

    *all = wanted->range;
    for (; taken < count; taken++) {
        struct object_range next = wanted[taken].range;

        if (compare_keys(next.key, all->key) != 0 ||
            next.offset - (all->offset + all->size) > max_gap)
            break;
        all->size = MAX(all->size, next.offset + next.size - all->offset);
    }
    return taken;
}

/* `spool` is the file that a bucket's bytes are added to. */
static bool open_range(const struct store *store, struct arena *arena, struct object_range range,
                       int spool, struct byte_run *run, struct error *err)
{
    int64_t size;

    if (spool >= 0) {
        *run = (struct byte_run){.fd = spool, .offset = lseek(spool, 0, SEEK_END)};
        return fetch(store, range, spool, err);
    }
    *run = (struct byte_run){.offset = range.offset};
    if (!store->driver->serve_get(store, arena, range.key, &run->fd, &size, err))
        return false;
    return range.offset + range.size <= size || cut_short(err);
}

bool store_open_ranges(const struct store *store, struct arena *arena, const char *scratch,
                       const struct object_range *ranges, size_t count, struct byte_run *runs,
                       struct error *err)
{
    struct wanted_range *wanted = ARENA_ARRAY(arena, struct wanted_range, count);
    bool is_remote = store->driver->get_range != NULL;
    int spool = is_remote && count > 0 ? fd_keep(arena, file_create_unnamed(scratch)) : -1;

    if (is_remote && count > 0 && spool < 0)
        return fail_errno(err, "cannot write a scratch file");
    for (size_t i = 0; i < count; i++)
        wanted[i] = (struct wanted_range){ranges[i], &runs[i]};
    qsort(wanted, count, sizeof(*wanted), compare_ranges);
    for (size_t first = 0, taken; first < count; first += taken) {
        struct object_range all;
        struct byte_run run;

        taken = cover(wanted + first, count - first, is_remote ? MAX_GAP : INT64_MAX, &all);
        if (!open_range(store, arena, all, spool, &run, err))
            return false;
        for (const struct wanted_range *each = wanted + first; each < wanted + first + taken;
             each++)
            *each->run = (struct byte_run){.fd = run.fd,
                                           .offset = run.offset + each->range.offset - all.offset,
                                           .size = each->range.size};
    }
    return true;
}
