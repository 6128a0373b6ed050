#include "store/azure_container.h"

#include <stdlib.h>
#include <time.h>

#include "base/clock.h"
#include "base/fetch.h"
#include "base/text.h"
#include "credentials/inputs.h"
#include "store/azure_errors.h"
#include "store/sigv4.h"

#define ACCOUNT_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789"
#define SCOPE_CHARACTERS ACCOUNT_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ-"

/* A token is good for every account of its identity, so a location cannot send it elsewhere. */
static const char *const clouds[] = {"core.windows.net", "core.usgovcloudapi.net",
                                     "core.chinacloudapi.cn"};

struct container *container_of(const struct store *store)
{
    return CONTAINER_OF(bucket_of(store), struct container, bucket);
}

static void add_header(struct bucket_head *head, const char *name, const char *value)
{
    *ARENA_PUSH(head->url.arena, head->headers, head->header_count) =
        (struct http_header){name, value};
}

static const char *http_date(struct arena *arena)
{
    char text[sizeof("Fri, 24 May 2013 00:00:00 GMT")];

    strftime(text, sizeof(text), "%a, %d %b %Y %H:%M:%S GMT",
             gmtime_r(&(time_t){clock_now() / SECOND}, &(struct tm){0}));
    return arena_strdup(arena, text);
}

static int compare_headers(const void *a, const void *b)
{
    return strcmp(((const struct http_header *)a)->name, ((const struct http_header *)b)->name);
}

/* The dialect's own and the request's, in order. */
static const struct http_header *headers_to_sign(const struct bucket_request *request,
                                                 const struct bucket_head *head)
{
    struct bucket_head all = {.url.arena = head->url.arena};

    for (size_t i = 0; i < head->header_count; i++)
        add_header(&all, head->headers[i].name, head->headers[i].value);
    for (const struct http_header *own = request->service_headers; own && own->name; own++)
        add_header(&all, own->name, own->value);
    add_header(&all, NULL, NULL);
    qsort(all.headers, all.header_count - 1, sizeof(*all.headers), compare_headers);
    return all.headers;
}

/* A request's one free header line is only ever a range. */
static const char *shared_key(const struct container *container,
                              const struct bucket_request *request, const struct bucket_head *head)
{
    struct arena *arena = head->url.arena;
    const struct shared_key_request to_sign = {
        .method = request->method,
        .path = bucket_path_of(&container->bucket, arena, request),
        .query = request->query,
        .content_length = request->payload ? request->payload->size : 0,
        .if_none_match = request->writes_once ? "*" : NULL,
        .range = request->header ? request->header + strlen("Range: ") : NULL,
        .headers = headers_to_sign(request, head),
    };

    return shared_key_sign(arena, container->account, container->account_key, to_sign);
}

static bool authorize(const struct bucket *bucket, const struct bucket_request *request,
                      struct bucket_head *head, struct error *err)
{
    const struct container *container = container_of(&bucket->store);
    struct arena *arena = head->url.arena;
    bool is_put = text_is(request->method, "PUT");
    struct credentials credentials;

    buf_texts(&head->url, TEXTS(bucket->origin, bucket_path_of(bucket, arena, request)));
    if (request->query)
        buf_texts(&head->url, TEXTS("?", request->query));
    if (is_put && (!request->query || request->is_presigned))
        add_header(head, "x-ms-blob-type", "BlockBlob");
    if (request->is_presigned)
        return true;

    add_header(head, "x-ms-date", http_date(arena));
    add_header(head, "x-ms-version", AZURE_VERSION);
    if (is_put && container->encryption_scope)
        add_header(head, "x-ms-encryption-scope", container->encryption_scope);
    if (!bucket->credentials) {
        add_header(head, "Authorization", shared_key(container, request, head));
        return true;
    }
    if (!credentials_get(bucket->credentials, arena, &credentials, err))
        return false;
    head->token = credentials.token;
    return true;
}

static const struct bucket_dialect dialect = {
    .permission_to_read = AZURE_ROLE,
    .permission_to_write = AZURE_ROLE,
    .write_once_header = "If-None-Match: *",
    .authorize = authorize,
    .check_reply = azure_check_reply,
};

static bool is_name(const char *text, const char *characters, size_t max_size)
{
    size_t size = strspn(text, characters);

    return size >= 3 && size <= max_size && !text[size];
}

struct address {
    const char *account, *cloud, *container, *prefix;
};

/* Takes the account and the cloud out of an ABFS location, and leaves the rest as az:// has it. */
static bool read_abfs(struct arena *arena, const char **location, struct address *address,
                      struct error *err)
{
    char *path = arena_strdup(arena, *location + strlen("abfss://"));
    char *host = strsep(&path, "/");
    const char *container = strsep(&host, "@");

    address->account = strsep(&host, ".");
    *location = arena_printf(arena, "az://%s/%s", container, path ? path : "");
    for (size_t i = 0; host && i < COUNT_OF(clouds); i++) {
        address->cloud = clouds[i];
        if (text_is(host, arena_printf(arena, "dfs.%s", clouds[i])))
            return true;
    }
    return fail(err, ERR_INVALID_REQUEST,
                "an ADLS location is abfss://CONTAINER@ACCOUNT.dfs.core.windows.net/PREFIX");
}

static bool read_address(struct arena *arena, const char *location, struct address *address,
                         struct error *err)
{
    *address = (struct address){variable_or("AZURE_STORAGE_ACCOUNT", NULL), clouds[0]};
    if (bytes_start_with(bytes_of_text(location), "abfss://") &&
        !read_abfs(arena, &location, address, err))
        return false;
    if (!address->account)
        return fail(err, ERR_INVALID_REQUEST, "an az:// store needs AZURE_STORAGE_ACCOUNT");
    if (!is_name(address->account, ACCOUNT_CHARACTERS, 24))
        return fail(err, ERR_INVALID_REQUEST,
                    "a storage account's name has 3 to 24 lower-case letters and digits");
    return bucket_read_location(arena, location, &address->container, &address->prefix, err);
}

/* An emulator serves several accounts at one host, so its endpoint ends with the account's name. */
static const char *without_account(struct arena *arena, const char *endpoint, const char *account)
{
    const char *scheme_end = strstr(endpoint, "://");
    const char *path = scheme_end ? strchr(scheme_end + strlen("://"), '/') : NULL;

    if (!path ||
        (!text_is(path + 1, account) && !text_is(path + 1, arena_printf(arena, "%s/", account))))
        return endpoint;
    return arena_copy(arena, endpoint, (size_t)(path - endpoint));
}

static bool read_endpoints(struct arena *arena, const struct store_settings *settings,
                           struct address address, struct container *container, struct error *err)
{
    struct bucket *bucket = &container->bucket;
    const char *given = settings->endpoint;

    if (!given)
        given = arena_printf(arena, "https://%s.blob.%s", address.account, address.cloud);

    const char *own = without_account(arena, given, address.account);
    const char *for_clients = settings->public_endpoint ? settings->public_endpoint : given;
    container->account_path = own == given ? "/" : arena_printf(arena, "/%s/", address.account);
    if (own != given)
        for_clients = without_account(arena, for_clients, address.account);
    if (!bucket_read_origin(arena, "--store-endpoint", own, "", &bucket->origin, err))
        return false;
    return bucket_read_origin(arena, "--store-public-endpoint", for_clients, "",
                              &bucket->public_origin, err);
}

/* Fills in all that says where the store is. */
static bool read_place(struct arena *arena, const struct store_settings *settings,
                       struct container *container, struct error *err)
{
    struct bucket *bucket = &container->bucket;
    struct address address;

    if (!read_address(arena, settings->location, &address, err) ||
        !read_endpoints(arena, settings, address, container, err))
        return false;
    bucket->prefix = address.prefix;
    bucket->path = arena_printf(arena, "%s%s", container->account_path, address.container);
    bucket->objects_path =
        arena_printf(arena, "%s/%s", bucket->path, sigv4_escape(arena, bucket->prefix, "/"));
    container->account = address.account;
    container->folder =
        arena_printf(arena, "%s/%s/%s", address.account, address.container, address.prefix);
    return true;
}

const char *container_url(struct arena *arena, const struct store_settings *settings)
{
    struct container container = {0};
    struct error ignored;

    if (!read_place(arena, settings, &container, &ignored))
        return NULL;
    return arena_printf(arena, "%s%s", container.bucket.origin, container.bucket.objects_path);
}

/* The key in the environment is for the account that is named beside it, if one is. */
static bool read_credentials(struct arena *arena, const struct store_settings *settings,
                             struct container *container, struct error *err)
{
    const char *key = variable_or("AZURE_STORAGE_KEY", NULL);
    const char *owner = variable_or("AZURE_STORAGE_ACCOUNT", NULL);

    if (key && (!owner || text_is(owner, container->account)))
        return base64_decode(arena, key, &container->account_key) ||
               fail(err, ERR_INVALID_REQUEST, "AZURE_STORAGE_KEY is not in base64");
    if (!fetch_is_safe(container->bucket.origin))
        return fail(err, ERR_INVALID_REQUEST,
                    "an Entra token is sent only over TLS: give --store-endpoint an https:// URL, "
                    "or set AZURE_STORAGE_KEY");
    return credential_source_open(arena, settings, CLOUD_AZURE, &container->bucket.credentials,
                                  err);
}

bool container_open(struct arena *arena, const struct store_settings *settings,
                    struct container **opened, struct error *err)
{
    struct container *container = *opened = ARENA_NEW(arena, struct container);

    bucket_init(&container->bucket, arena, &dialect);
    if (!read_place(arena, settings, container, err))
        return false;
    if (settings->encryption_key && !is_name(settings->encryption_key, SCOPE_CHARACTERS, 63))
        return fail(err, ERR_INVALID_REQUEST,
                    "on Azure, the store's key is the name of an encryption scope: 3 to 63 "
                    "letters, digits and dashes");
    container->encryption_scope = settings->encryption_key;
    container->key_arena = arena_child(arena);
    pthread_mutex_init(&container->lock, NULL);
    return read_credentials(arena, settings, container, err);
}
