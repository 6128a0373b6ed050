#include "store/bucket.h"

#include <stdlib.h>
#include <string.h>

#include "store/sigv4.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789.-"

/* The authority must be just what a client will send as Host, since that is signed. */
static bool read_origin(struct arena *arena, const char *option, const char *endpoint,
                        const char *subdomain, const char **origin, struct error *err)
{
    bool is_secure = bytes_start_with(bytes_of_text(endpoint), "https://");
    const char *scheme = is_secure ? "https://" : "http://";
    const char *default_port = is_secure ? ":443" : ":80";
    bool has_scheme = bytes_start_with(bytes_of_text(endpoint), scheme);
    const char *host = has_scheme ? endpoint + strlen(scheme) : "";
    size_t size = strspn(host, NAME_CHARACTERS "_:[]");

    if (size == 0 || (host[size] && strcmp(host + size, "/") != 0))
        return fail(err, ERR_INVALID_REQUEST,
                    "%s takes a URL like https://s3.example:9000, in lower case and with no path",
                    option);

    size_t port_size = strlen(default_port);
    if (size > port_size && strncmp(host + size - port_size, default_port, port_size) == 0)
        size -= port_size;
    *origin = arena_printf(arena, "%s%s%.*s", scheme, subdomain, (int)size, host);
    return true;
}

static bool read_location(struct arena *arena, const char *location, const char **name,
                          const char **prefix, struct error *err)
{
    const char *rest = location + strlen("s3://");
    size_t size = strspn(rest, NAME_CHARACTERS);

    if (size == 0 || (rest[size] && rest[size] != '/'))
        return fail(err, ERR_INVALID_REQUEST,
                    "a bucket's name has only lower-case letters, digits, dots and dashes");
    *name = arena_copy(arena, rest, size);
    rest += size;

    const char *folder =
        arena_printf(arena, "%s%s", rest, location[strlen(location) - 1] == '/' ? "" : "/");
    *prefix = folder + 1;
    if (strstr(folder, "//") || strstr(folder, "/./") || strstr(folder, "/../"))
        return fail(err, ERR_INVALID_REQUEST,
                    "the store's prefix cannot hold //, . or .., which clients would rewrite");
    return true;
}

static const char *region_of(const struct store_settings *settings)
{
    const char *const choices[] = {settings->region, getenv("AWS_REGION"),
                                   getenv("AWS_DEFAULT_REGION")};

    for (size_t i = 0; i < COUNT_OF(choices); i++)
        if (choices[i] && *choices[i])
            return choices[i];
    return "us-east-1";
}

/* A certificate for *.s3.amazonaws.com does not cover a name with dots. */
static bool read_style(const struct store_settings *settings, const char *name, bool *is_virtual,
                       struct error *err)
{
    const char *style = settings->style;

    if (!style) {
        *is_virtual = !settings->endpoint && !strchr(name, '.');
        return true;
    }
    *is_virtual = strcmp(style, "virtual") == 0;
    if (!*is_virtual && strcmp(style, "path") != 0)
        return fail(err, ERR_INVALID_REQUEST, "--s3-style takes path or virtual");
    return true;
}

static void close_idle(void *object)
{
    struct bucket *bucket = object;

    while (bucket->idle_count)
        curl_easy_cleanup(bucket->idle[--bucket->idle_count]);
}

bool bucket_open(struct arena *arena, const struct store_settings *settings, struct bucket **opened,
                 struct error *err)
{
    struct bucket *bucket = *opened = ARENA_NEW(arena, struct bucket);
    const char *name, *endpoint = settings->endpoint;
    bool is_virtual;

    if (!read_location(arena, settings->location, &name, &bucket->prefix, err) ||
        !read_style(settings, name, &is_virtual, err))
        return false;
    bucket->region = region_of(settings);
    bucket->path = is_virtual ? "/" : arena_printf(arena, "/%s/", name);
    bucket->objects_path =
        arena_printf(arena, "%s%s", bucket->path, sigv4_escape(arena, bucket->prefix, "/"));
    bucket->credentials = credential_source_new(arena, settings->credentials_file);
    pthread_mutex_init(&bucket->lock, NULL);
    arena_defer(arena, close_idle, bucket);
    if (!endpoint)
        endpoint = arena_printf(arena, "https://s3.%s.amazonaws.com", bucket->region);

    const char *subdomain = is_virtual ? arena_printf(arena, "%s.", name) : "";
    const char *public_endpoint = settings->public_endpoint ? settings->public_endpoint : endpoint;
    if (!read_origin(arena, "--s3-endpoint", endpoint, subdomain, &bucket->origin, err))
        return false;
    return read_origin(arena, "--s3-public-endpoint", public_endpoint, subdomain,
                       &bucket->public_origin, err);
}

struct bucket *bucket_of(const struct store *store)
{
    return CONTAINER_OF(store, struct bucket, store);
}

const char *bucket_prefix_query(const struct bucket *bucket, struct arena *arena, const char *name)
{
    return arena_printf(arena, "prefix=%s%s", sigv4_escape(arena, bucket->prefix, ""), name);
}
