/* Objects are files named by their keys, spread over 256 directories by the first byte. */
#include "store/driver.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"

struct path {
    char text[PATH_MAX];
};

static struct path path_to(const struct store *store, const char *name)
{
    struct path path;

    snprintf(path.text, sizeof(path.text), "%s/%s", store->root, name);
    return path;
}

static struct path directory_of(const struct store *store, struct object_key key)
{
    struct key_text name = key_text(key);

    name.hex[2] = '\0';
    return path_to(store, name.hex);
}

static struct path path_of(const struct store *store, struct object_key key, int part)
{
    struct key_text name = key_text(key);
    struct path path;

    snprintf(path.text, sizeof(path.text), part ? "%s/%.2s/%s.%d" : "%s/%.2s/%s", store->root,
             name.hex, name.hex, part);
    return path;
}

static bool exists(const struct store *store, struct object_key key, int part)
{
    return access(path_of(store, key, part).text, F_OK) == 0;
}

/* Without its directories the store is not mounted, which says nothing of any object. */
static bool is_there(const struct store *store, struct error *err)
{
    return access(directory_of(store, (struct object_key){0}).text, X_OK) == 0 ||
           fail(err, ERR_UNAVAILABLE, "the store's directory is not there");
}

static bool failed(const struct store *store, const char *doing, struct error *err)
{
    int cause = errno;

    error_set_errno(err, "cannot %s the store", doing);
    if (cause == EEXIST)
        return fail(err, ERR_ALREADY_WRITTEN,
                    "this upload has been written, and is written only once");
    if (cause == EIO || cause == ESTALE || cause == ENOTCONN || cause == EROFS)
        err->code = ERR_UNAVAILABLE;
    return is_there(store, err) && cause == ENOENT &&
           fail(err, ERR_NOT_FOUND, "the store has no such object");
}

/* A file has no name until it is whole, so a crash leaves nothing behind. */
static int open_draft(struct path directory)
{
    return open(directory.text, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0400);
}

/* Linking fails if the name is taken, which is what makes a write happen once. */
static bool link_draft(int fd, struct path path)
{
    char source[32];

    snprintf(source, sizeof(source), "/proc/self/fd/%d", fd);
    return fsync(fd) == 0 &&
           linkat(AT_FDCWD, source, AT_FDCWD, path.text, AT_SYMLINK_FOLLOW) == 0 && fsync(fd) == 0;
}

static bool publish(const struct store *store, struct object_key key, int part, int fd)
{
    return link_draft(fd, path_of(store, key, part)) &&
           directory_sync(directory_of(store, key).text);
}

static bool append_file(const char *path, int to)
{
    int from = open(path, O_RDONLY | O_CLOEXEC);

    return fd_done(from, from >= 0 && fd_copy(from, to));
}

static bool write_once(const struct store *store, struct object_key key, int part,
                       struct payload payload, struct error *err)
{
    int fd = open_draft(directory_of(store, key));
    bool written =
        fd >= 0 && (payload.fd < 0 ? fd_write_all(fd, payload.bytes) : fd_copy(payload.fd, fd));

    return fd_done(fd, written && publish(store, key, part, fd)) || failed(store, "write to", err);
}

static bool put(const struct store *store, struct object_key key, struct payload payload,
                struct error *err)
{
    return write_once(store, key, 0, payload, err);
}

static bool check_is_served(const struct store *store, struct error *err)
{
    return store->root || fail(err, ERR_INVALID_URL, "files are served by the store itself");
}

bool store_put_part(const struct store *store, struct object_key key, int part, struct bytes bytes,
                    struct error *err)
{
    if (!check_is_served(store, err))
        return false;
    if (part && exists(store, key, 0)) {
        errno = EEXIST;
        return failed(store, "write to", err);
    }
    return write_once(store, key, part, (struct payload){-1, bytes}, err);
}

static bool join_parts(const struct store *store, struct object_key key, int count)
{
    int fd = open_draft(directory_of(store, key));
    bool ok = fd >= 0;

    for (int part = 1; ok && part <= count; part++)
        ok = append_file(path_of(store, key, part).text, fd);
    return fd_done(fd, ok && publish(store, key, 0, fd));
}

static bool remove_parts(const struct store *store, struct object_key key, int first, int last,
                         struct error *err)
{
    bool removed = false;

    for (int part = first; part <= last; part++)
        if (unlink(path_of(store, key, part).text) == 0)
            removed = true;
        else if (errno != ENOENT)
            return failed(store, "delete from", err);
    if (!removed)
        return is_there(store, err);
    return directory_sync(directory_of(store, key).text) || failed(store, "delete from", err);
}

/* Whenever a step fails, another request may have just joined the parts and removed them. */
static bool join(const struct store *store, struct object_key key, struct parts parts,
                 struct error *err)
{
    for (int part = 1; part <= parts.count; part++)
        if (!exists(store, key, part) && !exists(store, key, 0))
            return is_there(store, err) &&
                   fail(err, ERR_UPLOAD_INCOMPLETE, "part %d of %d has not been written", part,
                        parts.count);
    if (!exists(store, key, 0) && !join_parts(store, key, parts.count)) {
        failed(store, "write to", err);
        if (!exists(store, key, 0))
            return false;
    }
    return remove_parts(store, key, 1, parts.count, err);
}

static bool remove_all(const struct store *store, struct deletion *deletions, size_t count,
                       struct error *err)
{
    for (struct deletion *deletion = deletions; deletion < deletions + count; deletion++)
        if (!remove_parts(store, deletion->key, 0, deletion->parts, &deletion->error) &&
            !is_there(store, err))
            return false;
    return true;
}

static bool open_object(const struct store *store, struct object_key key, int *fd, int64_t *size)
{
    *fd = open(path_of(store, key, 0).text, O_RDONLY | O_CLOEXEC);
    return *fd >= 0 && (*size = lseek(*fd, 0, SEEK_END)) >= 0;
}

bool store_get(const struct store *store, struct arena *arena, struct object_key key, int *fd,
               int64_t *size, struct error *err)
{
    if (!check_is_served(store, err))
        return false;

    bool opened = open_object(store, key, fd, size) || failed(store, "read from", err);
    fd_keep(arena, *fd);
    return opened;
}

static bool get_tail(const struct store *store, struct arena *arena, struct object_key key,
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
    return fd_done(fd, ok) || failed(store, "read from", err);
}

static bool get_into(const struct store *store, struct object_key key, int fd, struct error *err)
{
    return append_file(path_of(store, key, 0).text, fd) || failed(store, "copy from", err);
}

static bool read_marker(const struct store *store, struct arena *arena, struct bytes *text,
                        struct error *err)
{
    return file_map(arena, path_to(store, MARKER_NAME).text, text, err) ||
           failed(store, "read from", err);
}

static bool write_marker(const struct store *store, struct bytes text, struct error *err)
{
    struct path next = path_to(store, MARKER_NAME ".new");
    int fd = open_draft(path_to(store, "."));

    unlink(next.text);
    return fd_done(fd, fd >= 0 && fd_write_all(fd, text) && link_draft(fd, next) &&
                           rename(next.text, path_to(store, MARKER_NAME).text) == 0 &&
                           directory_sync(store->root)) ||
           failed(store, "write to", err);
}

static bool create_empty(const struct store *store, const char *name, struct error *err)
{
    int fd = open_draft(path_to(store, "."));

    return fd_done(fd, fd >= 0 && link_draft(fd, path_to(store, name)) &&
                           directory_sync(store->root)) ||
           failed(store, "write to", err);
}

static bool list(const struct store *store, store_visitor *visit, void *argument, struct error *err)
{
    struct path top = path_to(store, ".");
    FTS *tree = or_abort(fts_open((char *[]){top.text, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL));
    bool ok = is_there(store, err);

    for (const FTSENT *entry; ok && (entry = fts_read(tree));) {
        errno = entry->fts_errno;
        if (entry->fts_info == FTS_F)
            ok = store_visit(
                store,
                (struct listed){entry->fts_path + strlen(top.text) + 1, entry->fts_statp->st_size},
                visit, argument, err);
        else if (errno && errno != ENOENT)
            ok = failed(store, "list", err);
    }
    fts_close(tree);
    return ok;
}

bool local_open(const char *root, struct store *store, struct error *err)
{
    static const struct store_driver driver = {
        put, join, get_tail, get_into, remove_all, read_marker, write_marker, create_empty, list};

    *store = (struct store){&driver, root};
    if (strlen(root) > PATH_MAX / 2)
        return fail(err, ERR_INVALID_REQUEST, "the store's path is too long");
    if (!directory_make(root, err))
        return false;
    for (int first = 0; first <= UINT8_MAX; first++) {
        struct path path = directory_of(store, (struct object_key){{(uint8_t)first}});

        if (mkdir(path.text, 0700) != 0 && errno != EEXIST)
            return fail_errno(err, "cannot make %s", path.text);
    }

    int draft = open_draft(path_to(store, "."));
    if (!fd_done(draft, draft >= 0) && errno == EOPNOTSUPP)
        return fail(err, ERR_INVALID_REQUEST,
                    "%s is on a file system without O_TMPFILE, which writing once needs", root);
    return directory_sync(root) || fail_errno(err, "cannot sync %s", root);
}
