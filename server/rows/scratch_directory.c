#include "rows/scratch_directory.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>

#include "base/files.h"

/* The lock lasts as long as the arena. */
static bool lock(struct arena *arena, const char *path, int how)
{
    int fd = fd_keep(arena, open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC));

    return fd >= 0 && flock(fd, how) == 0;
}

static void remove_if_abandoned(struct arena *arena, const char *path)
{
    if (lock(arena, path, LOCK_EX | LOCK_NB))
        directory_remove(path);
}

/* The root is locked meanwhile, so that no other daemon sees the new directory before its lock. */
static bool claim(struct arena *arena, struct arena *meanwhile, const char *root, char *template)
{
    if (!lock(meanwhile, root, LOCK_EX))
        return false;
    directory_each(meanwhile, root, remove_if_abandoned);
    return mkdtemp(template) && lock(arena, template, LOCK_EX);
}

bool scratch_directory_claim(struct arena *arena, const char *root, const char **directory,
                             struct error *err)
{
    if (!directory_make(root, err))
        return false;

    char *path = arena_printf(arena, "%s/XXXXXX", root);
    struct arena *meanwhile = arena_new();
    bool ok = claim(arena, meanwhile, root, path) ||
              fail_errno(err, "cannot make a directory in %s", root);
    arena_free(meanwhile);
    *directory = path;
    return ok;
}
