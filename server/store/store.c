#include "store/driver.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/parallel.h"
#include "base/text.h"

bool store_open(struct arena *arena, const struct store_settings *settings,
                const struct store **opened, struct error *err)
{
    struct store *store = ARENA_NEW(arena, struct store);

    *opened = store;
    if (bytes_start_with(bytes_of_text(settings->location), "s3://"))
        return s3_open(arena, settings, store, err);
    if (strstr(settings->location, "://"))
        return fail(err, ERR_INVALID_REQUEST, "the store is a directory, or s3://bucket/prefix");
    return local_open(settings->location, store, err);
}

struct key_text key_text(struct object_key key)
{
    struct key_text text = {0};

    hex_encode(BYTES_OF(key), text.hex);
    return text;
}

const char *store_name(const struct store *store, struct arena *arena, struct object_key key)
{
    struct key_text text = key_text(key);

    return store->root ? arena_printf(arena, "%.2s/%s", text.hex, text.hex)
                       : arena_strdup(arena, text.hex);
}

size_t store_concurrency(const struct store *store)
{
    return store->bucket ? PARALLEL_MAX_WIDTH : 1;
}

bool store_put(const struct store *store, struct object_key key, struct bytes bytes,
               struct error *err)
{
    return store->driver->put(store, key, (struct payload){-1, bytes}, err);
}

bool store_put_file(const struct store *store, struct object_key key, const char *path,
                    int64_t *size, struct error *err)
{
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);

    if (fd < 0 || (*size = lseek(fd, 0, SEEK_END)) < 0)
        return fd_done(fd, fail_errno(err, "cannot read a scratch file"));
    return fd_done(
        fd, store->driver->put(store, key, (struct payload){fd, .bytes.size = (size_t)*size}, err));
}

bool store_begin_parts(const struct store *store, struct arena *arena, struct object_key key,
                       struct parts *parts, struct error *err)
{
    parts->id = "";
    return !store->bucket || parts->count == 0 ||
           s3_begin_parts(store, arena, key, &parts->id, err);
}

bool store_join(const struct store *store, struct object_key key, struct parts parts,
                struct error *err)
{
    return store->driver->join(store, key, parts, err);
}

bool store_get_tail(const struct store *store, struct arena *arena, struct object_key key,
                    size_t limit, struct bytes *tail, int64_t *size, struct error *err)
{
    return store->driver->get_tail(store, arena, key, limit, tail, size, err);
}

bool store_get_file(const struct store *store, struct object_key key, const char *path,
                    struct error *err)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    return fd_done(fd, fd < 0 ? fail_errno(err, "cannot write a scratch file")
                              : store->driver->get_into(store, key, fd, err));
}

bool store_delete_each(const struct store *store, struct deletion *deletions, size_t count,
                       struct error *err)
{
    for (size_t i = 0; i < count; i++)
        deletions[i].error.code = ERR_NONE;
    return count == 0 || store->driver->remove(store, deletions, count, err);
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
    return store->driver->list(store, visit, argument, err);
}

/* Only the very name that the daemon would give it makes an entry ours. */
static void identify(const struct store *store, struct arena *arena, struct listed *entry)
{
    const char *slash = strrchr(entry->name, '/'), *hex = slash ? slash + 1 : entry->name;
    const char *suffix = hex + strcspn(hex, ".");
    struct bytes key;
    int64_t part;

    entry->kind = LISTED_STRANGER;
    if (!hex_decode(arena, (struct bytes){(const uint8_t *)hex, (size_t)(suffix - hex)}, &key) ||
        key.size != sizeof(entry->key))
        return;
    memcpy(&entry->key, key.data, key.size);
    if (!bytes_start_with(bytes_of_text(entry->name), store_name(store, arena, entry->key)))
        return;
    if (!*suffix)
        entry->kind = LISTED_OBJECT;
    else if (store->root && integer_parse(suffix + 1, 1, STORE_MAX_PARTS, &part))
        entry->kind = LISTED_PART;
}

bool store_visit(const struct store *store, struct listed entry, store_visitor *visit,
                 void *argument, struct error *err)
{
    struct arena *arena = arena_new();

    identify(store, arena, &entry);
    arena_free(arena);
    return bytes_start_with(bytes_of_text(entry.name), MARKER_NAME) ||
           strcmp(entry.name, PROBE_NAME) == 0 || visit(&entry, argument, err);
}
