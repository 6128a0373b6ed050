#include "store/named.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/json.h"
#include "base/text.h"
#include "store/azure_container.h"

enum { MAX_NAME = 63 };

static size_t length_without_slashes(const char *text)
{
    size_t size = strlen(text);

    while (size > 0 && text[size - 1] == '/')
        size--;
    return size;
}

bool locations_overlap(const char *one, const char *other)
{
    size_t shared = MIN(length_without_slashes(one), length_without_slashes(other));

    return strncmp(one, other, shared) == 0 && strchr("/", one[shared]) &&
           strchr("/", other[shared]);
}

bool endpoints_match(const char *one, const char *other)
{
    if (!one || !other)
        return one == other;

    size_t size = length_without_slashes(one);
    return size == length_without_slashes(other) && strncmp(one, other, size) == 0;
}

static bool check_name(const char *name, struct error *err)
{
    size_t size = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_-");

    return (size > 0 && size <= MAX_NAME && !name[size]) ||
           fail(err, ERR_INVALID_REQUEST, "a name is 1 to %d of a-z, 0-9, _ and -", MAX_NAME);
}

static bool is_directory(const char *location)
{
    return !strstr(location, "://");
}

static bool is_on_azure(const char *location)
{
    return bytes_start_with(bytes_of_text(location), "az://") ||
           bytes_start_with(bytes_of_text(location), "abfss://");
}

/* A member that did nothing would leave the store in another place, or with other credentials. */
static bool check_applies(const char *member, const char *location, struct error *err)
{
    if (text_is(member, "region") || text_is(member, "style") || text_is(member, "credentials"))
        return bytes_start_with(bytes_of_text(location), "s3://") ||
               fail(err, ERR_INVALID_REQUEST, "\"%s\" is only for a store at s3://", member);
    if (text_is(member, "endpoint") || text_is(member, "public_endpoint"))
        return !is_directory(location) ||
               fail(err, ERR_INVALID_REQUEST, "a directory has no \"%s\"", member);
    return true;
}

static bool read_settings(struct arena *arena, json_t *json, struct store_settings *settings,
                          struct error *err)
{
    const struct member *members = MEMBERS(
        {"location", .string = &settings->location, .required = true},
        {"key", .string = &settings->encryption_key}, {"endpoint", .string = &settings->endpoint},
        {"public_endpoint", .string = &settings->public_endpoint},
        {"region", .string = &settings->region}, {"style", .string = &settings->style},
        {"credentials", .string = &settings->credentials_file});

    if (!json_read(json, members, err))
        return false;

    /* The database remembers it, so it must mean the same to every daemon. */
    const char *location =
        arena_copy(arena, settings->location, length_without_slashes(settings->location));
    for (const struct member *member = members; member->name; member++) {
        if (!*member->string)
            continue;
        if (!**member->string)
            return fail(err, ERR_INVALID_REQUEST, "\"%s\" cannot be empty", member->name);
        if (!check_applies(member->name, location, err))
            return false;
    }
    settings->location = location;
    return *location == '/' || !is_directory(location) ||
           fail(err, ERR_INVALID_REQUEST, "a directory needs an absolute path");
}

/* Like realpath, for a path whose last names need not exist yet. */
static const char *resolve(struct arena *arena, const char *path)
{
    char *real = realpath(path, NULL);
    const char *known = real ? arena_strdup(arena, real) : path;
    const char *parent = dirname(arena_strdup(arena, path));
    bool is_resolved = real || text_is(parent, path) || strlen(path) >= PATH_MAX;

    free(real);
    if (is_resolved)
        return known;

    const char *name = basename(arena_strdup(arena, path));
    parent = resolve(arena, parent);
    if (text_is(name, "."))
        return parent;
    if (text_is(name, ".."))
        return dirname(arena_strdup(arena, parent));
    return arena_printf(arena, "%s/%s", text_is(parent, "/") ? "" : parent, name);
}

/* Where a store is, in a form that can be compared. */
struct place {
    const char *endpoint, *location;
};

static struct place place_of(struct arena *arena, const struct store_settings *settings)
{
    if (is_directory(settings->location))
        return (struct place){.location = resolve(arena, settings->location)};

    const char *url = is_on_azure(settings->location) ? container_url(arena, settings) : NULL;
    if (url)
        return (struct place){.location = url};
    return (struct place){settings->endpoint, settings->location};
}

static bool overlap(struct place one, struct place other)
{
    return endpoints_match(one.endpoint, other.endpoint) &&
           locations_overlap(one.location, other.location);
}

/* `places` has those of the earlier stores, and then that of the new one. */
static bool check_apart(const struct named_stores *earlier, struct place main,
                        const struct place *places, struct error *err)
{
    if (overlap(places[earlier->count], main))
        return fail(err, ERR_INVALID_REQUEST, "its location overlaps that of --store");
    for (size_t i = 0; i < earlier->count; i++)
        if (overlap(places[earlier->count], places[i]))
            return fail(err, ERR_INVALID_REQUEST, "its location overlaps that of \"%s\"",
                        earlier->items[i].name);
    return true;
}

static bool read_document(struct arena *arena, const char *path, json_t **document,
                          struct error *err)
{
    int fd = fd_keep(arena, open(path, O_RDONLY | O_CLOEXEC));
    struct stat status;
    struct bytes text = {0};

    if (fd < 0 || fstat(fd, &status) != 0)
        return fail_errno(err, "cannot read %s", path);
    if (!S_ISREG(status.st_mode))
        return fail(err, ERR_INVALID_REQUEST, "%s is not a regular file", path);
    if (!fd_map(arena, fd, (size_t)status.st_size, &text))
        return fail_errno(err, "cannot read %s", path);
    if (!json_parse(arena, text, document, err))
        return false;
    return json_is_object(*document) ||
           fail(err, ERR_INVALID_REQUEST, "it must be an object with a member for each store");
}

bool named_stores_read(struct arena *arena, const char *path, const struct store_settings *main,
                       struct named_stores *stores, struct error *err)
{
    json_t *document, *json;
    const char *name;

    *stores = (struct named_stores){0};
    if (!path)
        return true;
    if (!read_document(arena, path, &document, err))
        return false;

    struct place main_place = place_of(arena, main);
    struct place *places = ARENA_ARRAY(arena, struct place, json_object_size(document));
    json_object_foreach (document, name, json) {
        struct named_store store = {name, {.identity = main->identity}};

        if (!check_name(name, err) || !read_settings(arena, json, &store.settings, err))
            return fail_within(err, "\"%.100s\"", name);
        places[stores->count] = place_of(arena, &store.settings);
        if (!check_apart(stores, main_place, places, err))
            return fail_within(err, "\"%s\"", name);
        *ARENA_PUSH(arena, stores->items, stores->count) = store;
    }
    return true;
}

bool named_stores_have(struct named_stores stores, const char *name)
{
    for (size_t i = 0; i < stores.count; i++)
        if (text_is(stores.items[i].name, name))
            return true;
    return false;
}
