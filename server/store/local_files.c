#include "store/local_files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

const char *local_root(const struct store *store)
{
    return CONTAINER_OF(store, struct local_store, store)->root;
}

struct path local_path(const struct store *store, const char *name)
{
    struct path path;

    snprintf(path.text, sizeof(path.text), "%s/%s", local_root(store), name);
    return path;
}

struct path local_directory_of(const struct store *store, struct object_key key)
{
    struct key_text name = key_text(key);

    name.hex[2] = '\0';
    return local_path(store, name.hex);
}

struct path local_path_of(const struct store *store, struct object_key key, int part)
{
    struct key_text name = key_text(key);
    struct path path;

    snprintf(path.text, sizeof(path.text), part ? "%s/%.2s/%s.%d" : "%s/%.2s/%s", local_root(store),
             name.hex, name.hex, part);
    return path;
}

bool local_exists(const struct store *store, struct object_key key, int part)
{
    return access(local_path_of(store, key, part).text, F_OK) == 0;
}

bool local_check_mounted(const struct store *store, struct error *err)
{
    return access(local_directory_of(store, (struct object_key){0}).text, X_OK) == 0 ||
           fail(err, ERR_UNAVAILABLE, "the store's directory is not there");
}

bool local_fail(const struct store *store, const char *doing, struct error *err)
{
    int cause = errno;

    error_set_errno(err, "cannot %s the store", doing);
    if (cause == EEXIST)
        return fail(err, ERR_ALREADY_WRITTEN,
                    "this upload has been written, and is written only once");
    if (cause == EIO || cause == ESTALE || cause == ENOTCONN || cause == EROFS)
        err->code = ERR_UNAVAILABLE;
    if (!local_check_mounted(store, err))
        return false;
    if (cause == ENOENT)
        return fail(err, ERR_NOT_FOUND, "the store has no such object");
    return false;
}

int local_open_unnamed(struct path directory)
{
    return open(directory.text, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0400);
}

bool local_give_name(int fd, struct path path)
{
    char source[32];

    snprintf(source, sizeof(source), "/proc/self/fd/%d", fd);
    if (fsync(fd) != 0)
        return false;
    if (linkat(AT_FDCWD, source, AT_FDCWD, path.text, AT_SYMLINK_FOLLOW) != 0)
        return false;
    return fsync(fd) == 0; /* for the file's count of links */
}
