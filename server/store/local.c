/* Objects are files named by their keys, spread over 256 directories by the first byte. */
#include "store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"

struct store {
    const char *root;
};

struct path {
    char text[PATH_MAX];
};

static struct path directory_of(const struct store *store, struct object_key key)
{
    struct path path;

    snprintf(path.text, sizeof(path.text), "%s/%02x", store->root, key.bytes[0]);
    return path;
}

static struct path path_of(const struct store *store, struct object_key key, int part)
{
    struct path path = directory_of(store, key);
    size_t size = strlen(path.text);

    path.text[size++] = '/';
    for (size_t i = 0; i < sizeof(key.bytes); i++) {
        path.text[size++] = "0123456789abcdef"[key.bytes[i] >> 4];
        path.text[size++] = "0123456789abcdef"[key.bytes[i] & 15];
    }
    path.text[size] = '\0';
    if (part)
        snprintf(path.text + size, sizeof(path.text) - size, ".%d", part);
    return path;
}

bool store_open(struct arena *arena, const char *location, struct store **store, struct error *err)
{
    if (strstr(location, "://"))
        return fail(err, ERR_INVALID_REQUEST, "the store must be a directory, not a URL");
    if (strlen(location) > PATH_MAX / 2)
        return fail(err, ERR_INVALID_REQUEST, "the store's path is too long");
    if (!directory_make(location, err))
        return false;
    *store = ARENA_NEW(arena, struct store);
    (*store)->root = location;
    for (int first = 0; first <= UINT8_MAX; first++) {
        struct path path = directory_of(*store, (struct object_key){{(uint8_t)first}});

        if (mkdir(path.text, 0700) != 0 && errno != EEXIST)
            return fail_errno(err, "cannot make %s", path.text);
    }
    return directory_sync(location) || fail_errno(err, "cannot sync %s", location);
}

static bool exists(const struct store *store, struct object_key key, int part)
{
    return access(path_of(store, key, part).text, F_OK) == 0;
}

static bool write_failed(struct error *err)
{
    if (errno == EEXIST)
        return fail(err, ERR_ALREADY_WRITTEN,
                    "this upload has been written, and is written only once");
    return fail_errno(err, "cannot write to the store");
}

/* A file has no name until it is whole, so a crash leaves nothing behind. */
static int open_draft(const struct store *store, struct object_key key)
{
    return open(directory_of(store, key).text, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0400);
}

/* Linking fails if the name is taken, which is what makes a write happen once. */
static bool publish(const struct store *store, struct object_key key, int part, int fd)
{
    char source[32];

    snprintf(source, sizeof(source), "/proc/self/fd/%d", fd);
    return fsync(fd) == 0 &&
           linkat(AT_FDCWD, source, AT_FDCWD, path_of(store, key, part).text, AT_SYMLINK_FOLLOW) ==
               0 &&
           fsync(fd) == 0 && directory_sync(directory_of(store, key).text);
}

/* Closes a descriptor, if there is one, and passes on how the work with it went. */
static bool done_with(int fd, bool ok)
{
    int cause = errno;

    if (fd >= 0)
        close(fd);
    errno = cause;
    return ok;
}

static bool append_file(const char *path, int to)
{
    int from = open(path, O_RDONLY | O_CLOEXEC);

    return done_with(from, from >= 0 && fd_copy(from, to));
}

bool store_put(const struct store *store, struct object_key key, int part, struct bytes bytes,
               struct error *err)
{
    if (part && exists(store, key, 0)) {
        errno = EEXIST;
        return write_failed(err);
    }

    int fd = open_draft(store, key);
    return done_with(fd, fd >= 0 && fd_write_all(fd, bytes) && publish(store, key, part, fd)) ||
           write_failed(err);
}

static bool join_parts(const struct store *store, struct object_key key, int count)
{
    int fd = open_draft(store, key);
    bool ok = fd >= 0;

    for (int part = 1; ok && part <= count; part++)
        ok = append_file(path_of(store, key, part).text, fd);
    return done_with(fd, ok && publish(store, key, 0, fd));
}

/* Whenever a step fails, another request may have just joined the parts and removed them. */
bool store_join(const struct store *store, struct object_key key, int count, struct error *err)
{
    for (int part = 1; part <= count; part++)
        if (!exists(store, key, part))
            return exists(store, key, 0) || fail(err, ERR_UPLOAD_INCOMPLETE,
                                                 "part %d of %d has not been written", part, count);
    if (!join_parts(store, key, count) && errno != EEXIST && errno != ENOENT)
        return write_failed(err);
    for (int part = 1; part <= count && exists(store, key, 0); part++)
        unlink(path_of(store, key, part).text);
    return true;
}

bool store_put_file(const struct store *store, struct object_key key, const char *path,
                    int64_t *size, struct error *err)
{
    int fd = open_draft(store, key);

    return done_with(fd, fd >= 0 && append_file(path, fd) &&
                             (*size = lseek(fd, 0, SEEK_CUR)) >= 0 && publish(store, key, 0, fd)) ||
           write_failed(err);
}

static bool read_failed(struct error *err)
{
    if (errno == ENOENT)
        return fail(err, ERR_NOT_FOUND, "the store has no such object");
    return fail_errno(err, "cannot read from the store");
}

static bool open_object(const struct store *store, struct object_key key, int *fd, int64_t *size)
{
    *fd = open(path_of(store, key, 0).text, O_RDONLY | O_CLOEXEC);
    return *fd >= 0 && (*size = lseek(*fd, 0, SEEK_END)) >= 0;
}

bool store_get(const struct store *store, struct arena *arena, struct object_key key, int *fd,
               int64_t *size, struct error *err)
{
    bool opened = open_object(store, key, fd, size) || read_failed(err);

    fd_keep(arena, *fd);
    return opened;
}

bool store_get_tail(const struct store *store, struct arena *arena, struct object_key key,
                    size_t limit, struct bytes *tail, int64_t *size, struct error *err)
{
    int fd;
    bool ok = open_object(store, key, &fd, size);

    if (ok) {
        size_t length = MIN(limit, (size_t)*size);
        uint8_t *data = arena_alloc(arena, length);

        *tail = (struct bytes){data, length};
        ok = fd_read_at(fd, data, length, *size - (int64_t)length);
    }
    return done_with(fd, ok) || read_failed(err);
}

bool store_get_file(const struct store *store, struct object_key key, const char *path,
                    struct error *err)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    return done_with(fd, fd >= 0 && append_file(path_of(store, key, 0).text, fd)) ||
           read_failed(err);
}
