#include "rows/scratch.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/files.h"

const char *scratch_name(struct arena *arena, const char *suffix)
{
    static _Atomic uint64_t next;

    return arena_printf(arena, "%" PRIu64 ".%s", atomic_fetch_add(&next, 1), suffix);
}

bool scratch_give(const struct worker *worker, struct arena *arena, struct bytes content,
                  const char **name, struct error *err)
{
    *name = scratch_name(arena, "given");
    return file_append(worker_path(worker, arena, *name), content, err);
}

bool scratch_take(const struct worker *worker, struct arena *holder, const char *name,
                  struct bytes *content, struct error *err)
{
    const char *path = worker_path(worker, holder, name);

    if (!file_map(holder, path, content, err))
        return false;
    return unlink(path) == 0 || fail_errno(err, "cannot remove a scratch file");
}

bool scratch_take_run(const struct worker *worker, struct arena *holder, const char *name,
                      struct byte_run *run, struct error *err)
{
    const char *path = worker_path(worker, holder, name);
    int fd = fd_keep(holder, open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC));

    *run = (struct byte_run){.fd = fd, .size = fd < 0 ? -1 : lseek(fd, 0, SEEK_END)};
    return (run->size >= 0 && unlink(path) == 0) || fail_errno(err, "cannot read a scratch file");
}
