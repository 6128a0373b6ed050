#include "rows/stage.h"

#include <fcntl.h>

#include "base/clock.h"
#include "base/files.h"
#include "parquet/rewrite.h"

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
