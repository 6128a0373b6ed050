#include "store/local.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "store/local_files.h"

static const char *object_name(struct arena *arena, struct object_key key)
{
    struct key_text text = key_text(key);

    return arena_printf(arena, "%.2s/%s", text.hex, text.hex);
}

static bool publish(const struct store *store, struct object_key key, int part, int fd)
{
    return local_give_name(fd, local_path_of(store, key, part)) &&
           directory_sync(local_directory_of(store, key).text);
}

static bool append_file(const char *path, int to)
{
    int from = open(path, O_RDONLY | O_CLOEXEC);

    return fd_done(from, from >= 0 && fd_copy(from, to));
}

static bool write_payload(int fd, struct payload payload)
{
    if (payload.fd >= 0)
        return fd_copy(payload.fd, fd);
    return fd_write_all(fd, (struct bytes){payload.data, payload.size});
}

static bool write_once(const struct store *store, struct object_key key, int part,
                       struct payload payload, struct error *err)
{
    int fd = local_open_unnamed(local_directory_of(store, key));
    bool ok = fd >= 0 && write_payload(fd, payload) && publish(store, key, part, fd);

    return fd_done(fd, ok) || local_fail(store, "write to", err);
}

static bool put(const struct store *store, struct object_key key, struct payload payload,
                struct error *err)
{
    return write_once(store, key, WHOLE, payload, err);
}

static bool serve_put(const struct store *store, struct object_key key, int part,
                      struct bytes bytes, struct error *err)
{
    if (part != WHOLE && local_exists(store, key, WHOLE)) {
        errno = EEXIST;
        return local_fail(store, "write to", err);
    }
    return write_once(store, key, part, payload_of_bytes(bytes), err);
}

/* Nobody will read the part again, so its pages in the cache can take the next one's copy. */
static bool append_part(const char *path, int64_t limit, int to)
{
    int from = open(path, O_RDONLY | O_CLOEXEC);
    bool ok = from >= 0 && lseek(from, 0, SEEK_END) <= limit - lseek(to, 0, SEEK_CUR) &&
              fd_copy(from, to);

    if (ok)
        posix_fadvise(from, 0, 0, POSIX_FADV_DONTNEED);
    return fd_done(from, ok);
}

static bool copy_parts(const struct store *store, struct object_key key, int count, int64_t limit,
                       int fd)
{
    for (int part = 1; part <= count; part++)
        if (!append_part(local_path_of(store, key, part).text, limit, fd))
            return false;
    return true;
}

static bool join_parts(const struct store *store, struct object_key key, int count)
{
    int fd = local_open_unnamed(local_directory_of(store, key));
    bool ok = fd >= 0 && copy_parts(store, key, count, INT64_MAX, fd);

    return fd_done(fd, ok && publish(store, key, WHOLE, fd));
}

static bool unlink_range(const struct store *store, struct object_key key, int first, int last,
                         struct error *err)
{
    bool removed = false;

    for (int part = first; part <= last; part++)
        if (unlink(local_path_of(store, key, part).text) == 0)
            removed = true;
        else if (errno != ENOENT)
            return local_fail(store, "delete from", err);
    if (!removed)
        return local_check_mounted(store, err);
    return directory_sync(local_directory_of(store, key).text) ||
           local_fail(store, "delete from", err);
}

/* Whenever a step fails, another request may have just joined the parts and removed them. */
static bool join(const struct store *store, struct object_key key, struct parts parts,
                 struct error *err)
{
    for (int part = 1; part <= parts.count; part++) {
        if (local_exists(store, key, part) || local_exists(store, key, WHOLE))
            continue;
        if (!local_check_mounted(store, err))
            return false;
        return fail(err, ERR_UPLOAD_INCOMPLETE, "part %d of %d has not been written", part,
                    parts.count);
    }
    if (!local_exists(store, key, WHOLE) && !join_parts(store, key, parts.count)) {
        local_fail(store, "write to", err);
        if (!local_exists(store, key, WHOLE))
            return false;
    }
    return unlink_range(store, key, 1, parts.count, err);
}

static bool remove_all(const struct store *store, struct deletion *deletions, size_t count,
                       struct error *err)
{
    for (struct deletion *deletion = deletions; deletion < deletions + count; deletion++) {
        bool is_gone = unlink_range(store, deletion->key, WHOLE, deletion->parts, &deletion->error);

        if (!is_gone && !local_check_mounted(store, err))
            return false;
    }
    return true;
}

static bool open_object(const struct store *store, struct object_key key, int *fd, int64_t *size)
{
    *fd = open(local_path_of(store, key, WHOLE).text, O_RDONLY | O_CLOEXEC);
    if (*fd < 0)
        return false;
    *size = lseek(*fd, 0, SEEK_END);
    return *size >= 0;
}

static bool serve_get(const struct store *store, struct arena *arena, struct object_key key,
                      int *fd, int64_t *size, struct error *err)
{
    bool opened = open_object(store, key, fd, size) || local_fail(store, "read from", err);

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
    return fd_done(fd, ok) || local_fail(store, "read from", err);
}

static bool get_into(const struct store *store, struct object_key key, int fd, struct error *err)
{
    return append_file(local_path_of(store, key, WHOLE).text, fd) ||
           local_fail(store, "copy from", err);
}

static bool lend(const struct store *store, struct object_key key, const char *path)
{
    return link(local_path_of(store, key, WHOLE).text, path) == 0;
}

static bool read_marker(const struct store *store, struct arena *arena, struct bytes *text,
                        struct error *err)
{
    return file_map(arena, local_path(store, MARKER_NAME).text, text, err) ||
           local_fail(store, "read from", err);
}

/* A link cannot replace a file, so the new marker is linked beside the old one and renamed. */
static bool replace_marker(const struct store *store, int fd)
{
    struct path next = local_path(store, MARKER_NAME ".new");

    unlink(next.text);
    if (!local_give_name(fd, next) || rename(next.text, local_path(store, MARKER_NAME).text) != 0)
        return false;
    return directory_sync(local_root(store));
}

static bool write_marker(const struct store *store, struct bytes text, struct error *err)
{
    int fd = local_open_unnamed(local_path(store, "."));
    bool ok = fd >= 0 && fd_write_all(fd, text) && replace_marker(store, fd);

    return fd_done(fd, ok) || local_fail(store, "write to", err);
}

static bool create_empty(const struct store *store, const char *name, struct error *err)
{
    int fd = local_open_unnamed(local_path(store, "."));
    bool ok = fd >= 0 && local_give_name(fd, local_path(store, name)) &&
              directory_sync(local_root(store));

    return fd_done(fd, ok) || local_fail(store, "write to", err);
}

static bool list(const struct store *store, const struct listing *listing, struct error *err)
{
    struct path top = local_path(store, ".");
    size_t name_offset = strlen(top.text) + strlen("/");
    FTS *tree = or_abort(fts_open((char *[]){top.text, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL));
    bool ok = local_check_mounted(store, err);

    for (const FTSENT *entry; ok && (entry = fts_read(tree));) {
        errno = entry->fts_errno;
        if (entry->fts_info == FTS_F)
            ok =
                listing_add(listing, entry->fts_path + name_offset, entry->fts_statp->st_size, err);
        else if (errno && errno != ENOENT)
            ok = local_fail(store, "list", err);
    }
    fts_close(tree);
    return ok;
}

static bool open_store(struct arena *arena, const struct store_settings *settings,
                       const struct store **store, struct error *err)
{
    struct local_store *local = ARENA_NEW(arena, struct local_store);
    const char *root = settings->location;

    *local = (struct local_store){{&local_driver}, root};
    *store = &local->store;
    if (strlen(root) > PATH_MAX / 2)
        return fail(err, ERR_INVALID_REQUEST, "the store's path is too long");
    if (settings->encryption_key)
        return fail(err, ERR_INVALID_REQUEST,
                    "a directory cannot be encrypted under a key; encrypt its file system instead");
    /* Once a bare mount point had the folders, local_check_mounted would take it for the store. */
    if (settings->is_marked && access(local_path(*store, MARKER_NAME).text, F_OK) != 0 &&
        errno == ENOENT)
        return fail(err, ERR_UNAVAILABLE, LACKS_MARKER);
    if (!directory_make(root, err))
        return false;
    for (int first_byte = 0; first_byte <= UINT8_MAX; first_byte++) {
        struct path path = local_directory_of(*store, (struct object_key){{(uint8_t)first_byte}});

        if (mkdir(path.text, 0700) != 0 && errno != EEXIST)
            return fail_errno(err, "cannot make %s", path.text);
    }

    int probe = local_open_unnamed(local_path(*store, "."));
    if (!fd_done(probe, probe >= 0) && errno == EOPNOTSUPP)
        return fail(err, ERR_INVALID_REQUEST,
                    "%s is on a file system without O_TMPFILE, which writing once needs", root);
    return directory_sync(root) || fail_errno(err, "cannot sync %s", root);
}

const struct store_driver local_driver = {
    .concurrency = 1,
    .open = open_store,
    .name = object_name,
    .put = put,
    .join = join,
    .get_tail = get_tail,
    .get_into = get_into,
    .lend = lend,
    .copy_parts = copy_parts,
    .list = list,
    .remove = remove_all,
    .read_marker = read_marker,
    .write_marker = write_marker,
    .create_empty = create_empty,
    .serve_put = serve_put,
    .serve_get = serve_get,
};
