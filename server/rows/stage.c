#include "rows/stage.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/files.h"
#include "objects/footer.h"
#include "parquet/footer.h"

bool worker_stage(const struct worker *worker, struct arena *arena, const struct store *store,
                  struct object_key key, const char *name, struct error *err)
{
    const char *path = worker_path(worker, arena, name);
    struct bytes tail;
    int64_t size;

    if (!object_read_tail(store, arena, key, &tail, &size, err) ||
        !footer_hide_statistics(arena, &tail, size, err) || !store_get_file(store, key, path, err))
        return false;

    int fd = fd_keep(arena, open(path, O_WRONLY | O_CLOEXEC));
    return (fd >= 0 && lseek(fd, size - (int64_t)tail.size, SEEK_SET) >= 0 &&
            fd_write_all(fd, tail)) ||
           fail_errno(err, "cannot copy a file for the worker");
}
