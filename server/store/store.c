#include "store/store.h"

#include <assert.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "store/azure.h"
#include "store/gcs.h"
#include "store/local.h"
#include "store/router.h"
#include "store/s3.h"

static const struct store_driver *const drivers[] = {&local_driver, &s3_driver, &azure_driver,
                                                     &gcs_driver};

static bool takes_location(const struct store_driver *driver, const char *location)
{
    if (driver->other_scheme && bytes_start_with(bytes_of_text(location), driver->other_scheme))
        return true;
    if (driver->scheme)
        return bytes_start_with(bytes_of_text(location), driver->scheme);
    return !strstr(location, "://");
}

bool store_open(struct arena *arena, const struct store_settings *settings,
                const struct store **store, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(drivers); i++) {
        const struct store_driver *driver = drivers[i];

        /* A driver either signs its own URLs or has the daemon serve them. */
        assert(!driver->presigner_new == (driver->serve_put && driver->serve_get));
        if (takes_location(driver, settings->location))
            return driver->open(arena, settings, store, err);
    }
    return fail(err, ERR_INVALID_REQUEST,
                "the store is a directory, or s3://, gs:// or az://bucket/prefix");
}

const char *store_name(const struct store *store, struct arena *arena, struct object_key key)
{
    struct error ignored;

    return store_route(&store, key, &ignored) ? store->driver->name(arena, key)
                                              : arena_strdup(arena, key_text(key).hex);
}

size_t store_concurrency(const struct store *store)
{
    return store_widest(store)->driver->concurrency;
}

bool store_put(const struct store *store, struct object_key key, struct bytes bytes,
               struct error *err)
{
    return store_route(&store, key, err) &&
           store->driver->put(store, key, payload_of_bytes(bytes), err);
}

bool store_put_file(const struct store *store, struct object_key key, const char *path,
                    int64_t *size, struct error *err)
{
    if (!store_route(&store, key, err))
        return false;

    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(err, "cannot read a scratch file");
    *size = lseek(fd, 0, SEEK_END);
    if (*size < 0)
        return fd_done(fd, fail_errno(err, "cannot read a scratch file"));

    struct payload payload = {.fd = fd, .size = (size_t)*size};
    return fd_done(fd, store->driver->put(store, key, payload, err));
}

bool store_begin_parts(const struct store *store, struct arena *arena, struct object_key key,
                       struct parts *parts, struct error *err)
{
    parts->id = "";
    if (!store_route(&store, key, err))
        return false;
    if (parts->count == 0 || !store->driver->begin_parts)
        return true;
    return store->driver->begin_parts(store, arena, key, &parts->id, err);
}

bool store_join(const struct store *store, struct object_key key, struct parts parts,
                struct error *err)
{
    return store_route(&store, key, err) && store->driver->join(store, key, parts, err);
}

bool store_copy_parts(const struct store *store, struct object_key key, struct parts parts,
                      int64_t limit, const char *path)
{
    if (!store_route(&store, key, &(struct error){0}) || !store->driver->copy_parts)
        return false;

    int fd = file_create(path);
    bool ok = fd >= 0 && store->driver->copy_parts(store, key, parts.count, limit, fd);
    if (!ok && fd >= 0)
        unlink(path);
    return fd_done(fd, ok);
}

bool store_get_tail(const struct store *store, struct arena *arena, struct object_key key,
                    size_t limit, struct bytes *tail, int64_t *size, struct error *err)
{
    return store_route(&store, key, err) &&
           store->driver->get_tail(store, arena, key, limit, tail, size, err);
}

bool store_get_upload_tail(const struct store *store, struct arena *arena, struct object_key key,
                           size_t limit, struct bytes *tail, int64_t *size, struct error *err)
{
    if (!store_route(&store, key, err))
        return false;
    if (!store->driver->get_upload_tail)
        return store->driver->get_tail(store, arena, key, limit, tail, size, err);
    return store->driver->get_upload_tail(store, arena, key, limit, tail, size, err);
}

bool store_get_file(const struct store *store, struct object_key key, const char *path,
                    struct error *err)
{
    if (!store_route(&store, key, err))
        return false;

    int fd = file_create(path);
    if (fd < 0)
        return fail_errno(err, "cannot write a scratch file");
    return fd_done(fd, store->driver->get_into(store, key, fd, err));
}

bool store_lend_file(const struct store *store, struct object_key key, const char *path,
                     struct error *err)
{
    if (!store_route(&store, key, err))
        return false;
    return (store->driver->lend && store->driver->lend(store, key, path)) ||
           store_get_file(store, key, path, err);
}

bool store_delete_each(const struct store *store, struct deletion *deletions, size_t count,
                       struct error *err)
{
    for (size_t i = 0; i < count; i++)
        deletions[i].error.code = ERR_NONE;
    return count == 0 || store->driver->remove(store, deletions, count, err);
}

bool store_read_retention(const struct store *store, enum store_retention *retention,
                          struct error *err)
{
    *retention = RETENTION_NONE;
    return !store->driver->read_retention || store->driver->read_retention(store, retention, err);
}

bool store_read_marker(const struct store *store, struct arena *arena, struct bytes *text,
                       struct error *err)
{
    if (store->driver->read_marker(store, arena, text, err))
        return true;
    *text = (struct bytes){0};
    return err->code == ERR_NOT_FOUND;
}

bool store_write_marker(const struct store *store, struct bytes text, struct error *err)
{
    return store->driver->write_marker(store, text, err);
}

bool store_reserve(const struct store *store, int64_t block, struct error *err)
{
    char name[64];

    snprintf(name, sizeof(name), MARKER_NAME ".versions-%" PRId64, block);
    return store->driver->create_empty(store, name, err);
}

bool store_list(const struct store *store, store_visitor *visit, void *argument, struct error *err)
{
    const struct listing listing = {store, visit, argument};

    return store->driver->list(store, &listing, err);
}

static bool route_to_served(const struct store **store, struct object_key key, struct error *err)
{
    if (!store_route(store, key, err))
        return false;
    return !(*store)->driver->presigner_new ||
           fail(err, ERR_INVALID_URL, "files are served by the store itself");
}

bool store_put_part(const struct store *store, struct object_key key, int part, struct bytes bytes,
                    struct error *err)
{
    return route_to_served(&store, key, err) &&
           store->driver->serve_put(store, key, part, bytes, err);
}

bool store_get(const struct store *store, struct arena *arena, struct object_key key, int *fd,
               int64_t *size, struct error *err)
{
    return route_to_served(&store, key, err) &&
           store->driver->serve_get(store, arena, key, fd, size, err);
}
