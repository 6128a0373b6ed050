#include "store/azure_read.h"

#include <inttypes.h>

#include "base/text.h"
#include "store/azure_container.h"
#include "store/bucket_call.h"
#include "store/bucket_objects.h"
#include "store/sigv4.h"

/* Up to this size, an object's start takes hardly longer to fetch than its size alone. */
#define MAX_FIRST_READ (128 * KIB)

/*
 * A URL that creates can also start a copy from elsewhere, which goes on filling the blob after
 * its first read. It can make a page or an append blob too, which others could change in place.
 */
static bool check_is_final(const struct bucket_reply *reply, struct error *err)
{
    if (!text_is(bucket_reply_header(reply, "x-ms-blob-type"), "BlockBlob"))
        return fail(err, ERR_INVALID_REQUEST,
                    "the file is not a block blob; send the upload's headers with its PUT");
    if (text_is(bucket_reply_header(reply, "x-ms-copy-status"), "pending"))
        return fail(err, ERR_UPLOAD_INCOMPLETE, "the store is still copying the file");
    return bucket_check_not_encoded(reply, err);
}

/*
 * A PUT can also give its blob a time to expire, after which the same URL could create another.
 * No read shows that. The listing comes first, so that the blob which is read is the one listed.
 */
static bool check_will_stay(const struct store *store, struct arena *arena, const char *name,
                            struct error *err)
{
    struct blobs found;

    if (!azure_find(store, arena, name, NULL, &found, err))
        return false;
    for (size_t i = 0; i < found.count; i++)
        if (text_is(found.items[i].name, name))
            return !found.items[i].will_expire ||
                   fail(err, ERR_INVALID_REQUEST,
                        "the file is set to expire; send no x-ms-expiry-option with its PUT");
    return fail(err, ERR_NOT_FOUND, "the store has no such object");
}

static bool read_range(const struct store *store, struct arena *arena, const char *name,
                       int64_t offset, size_t count, struct bytes *bytes, int64_t *size,
                       struct error *err)
{
    struct bucket_request request = bucket_read_request(store, name);

    request.header = arena_printf(arena, "Range: bytes=%" PRId64 "-%" PRId64, offset,
                                  offset + (int64_t)count - 1);
    *bytes = bytes_of_text("");
    *size = 0;
    if (!bucket_call(bucket_of(store), arena, &request, err))
        return err->code == ERR_BAD_RANGE; /* it is empty */
    *bytes = buf_bytes(&request.reply.body);
    *size = request.reply.object_size >= 0 ? request.reply.object_size : (int64_t)bytes->size;
    return check_is_final(&request.reply, err);
}

/* Azure takes no range that counts from the end, so a first read learns the size. */
bool azure_get_tail(const struct store *store, struct arena *arena, struct object_key key,
                    size_t limit, struct bytes *tail, int64_t *size, struct error *err)
{
    struct key_text name = key_text(key);

    if (container_of(store)->is_hierarchical && !check_will_stay(store, arena, name.hex, err))
        return false;
    if (!read_range(store, arena, name.hex, 0, MIN(limit, MAX_FIRST_READ), tail, size, err))
        return false;
    if ((int64_t)tail->size == *size)
        return true;

    size_t count = MIN(limit, (size_t)*size);
    return read_range(store, arena, name.hex, *size - (int64_t)count, count, tail, size, err);
}

/* A hierarchical namespace lists its directories too, which hold no bytes and are left out. */
static bool add_blob(const struct bucket *bucket, struct arena *arena, struct xml entry,
                     struct blobs *blobs, struct error *err)
{
    const char *name = xml_find(entry, "Name"), *version = xml_find(entry, "VersionId");
    bool is_current = !*version || text_is(xml_find(entry, "IsCurrentVersion"), "true");
    struct blob blob = {
        .name = name + strnlen(name, strlen(bucket->prefix)),
        .version = is_current ? NULL : version,
        .is_block_blob = text_is(xml_find(entry, "BlobType"), "BlockBlob"),
        .is_soft_deleted = text_is(xml_find(entry, "Deleted"), "true"),
        .is_in_hierarchy = *xml_find(entry, "ResourceType"),
        .will_expire = *xml_find(entry, "Expiry-Time"),
    };

    if (text_is(xml_find(entry, "ResourceType"), "directory"))
        return true;
    if (!integer_parse(xml_find(entry, "Content-Length"), 0, INT64_MAX, &blob.size))
        return fail(err, ERR_UNAVAILABLE, "the store lists an object without its size");
    *ARENA_PUSH(arena, blobs->items, blobs->count) = blob;
    return true;
}

/* Each entry's leaves run from its Name to the next. */
static bool add_blobs(const struct bucket *bucket, struct arena *arena, struct xml page,
                      struct blobs *blobs, struct error *err)
{
    size_t next = 0;

    for (bool has_entry = xml_next(page, "Name", &next); has_entry;) {
        size_t first = next - 1;

        has_entry = xml_next(page, "Name", &next);

        struct xml entry = {.leaves = page.leaves + first, .count = next - has_entry - first};
        if (!add_blob(bucket, arena, entry, blobs, err))
            return false;
    }
    return true;
}

static struct bucket_request list_request(const struct bucket *bucket, struct arena *arena,
                                          const char *name, const char *include, const char *marker)
{
    struct buf query = {.arena = arena};

    buf_text(&query, "comp=list&");
    if (include)
        buf_texts(&query, TEXTS("include=", sigv4_escape(arena, include, ""), "&"));
    if (*marker)
        buf_texts(&query, TEXTS("marker=", sigv4_escape(arena, marker, ""), "&"));
    buf_text(&query, "maxresults=1000&");
    if (*bucket->prefix || *name)
        buf_texts(&query, TEXTS(bucket_prefix_query(bucket, arena, name), "&"));
    buf_text(&query, "restype=container");
    return (struct bucket_request){
        .method = "GET", .query = buf_string(&query), .permission = AZURE_ROLE, .wants_xml = true};
}

/* `*marker` is "" for the first page. It becomes that of the next, or "" after the last. */
static bool add_page(const struct store *store, struct arena *arena, const char *name,
                     const char *include, const char **marker, struct blobs *blobs,
                     struct error *err)
{
    struct bucket *bucket = bucket_of(store);
    struct bucket_request request = list_request(bucket, arena, name, include, *marker);

    if (!bucket_call(bucket, arena, &request, err))
        return false;
    *marker = xml_find(request.reply.xml, "NextMarker");
    return add_blobs(bucket, arena, request.reply.xml, blobs, err);
}

bool azure_find(const struct store *store, struct arena *arena, const char *name,
                const char *include, struct blobs *blobs, struct error *err)
{
    const char *marker = "";

    *blobs = (struct blobs){0};
    do {
        if (!add_page(store, arena, name, include, &marker, blobs, err))
            return false;
    } while (*marker);
    return true;
}

bool azure_list(const struct store *store, const struct listing *listing, struct error *err)
{
    struct arena *previous = NULL; /* holds the marker */
    const char *marker = "";
    bool ok;

    do {
        struct arena *arena = arena_new();
        struct blobs page = {0};

        ok = add_page(store, arena, "", NULL, &marker, &page, err);
        for (size_t i = 0; ok && i < page.count; i++)
            ok = listing_add(listing, page.items[i].name, page.items[i].size, err);
        arena_free(previous);
        previous = arena;
    } while (ok && *marker);
    arena_free(previous);
    return ok;
}

bool azure_lists_versions(const struct store *store, bool *lists, struct error *err)
{
    struct arena *arena = arena_new();
    struct bucket_request request =
        list_request(bucket_of(store), arena, PROBE_NAME, "deleted,versions", "");

    *lists = bucket_call(bucket_of(store), arena, &request, err);
    arena_free(arena);
    return *lists || request.reply.status == 400 || request.reply.status == 409;
}

bool azure_is_hierarchical(const struct store *store, bool *is_hierarchical, struct error *err)
{
    struct arena *arena = arena_new();
    struct blobs probe;
    bool ok = azure_find(store, arena, PROBE_NAME, NULL, &probe, err);

    *is_hierarchical = ok && probe.count > 0 && probe.items[0].is_in_hierarchy;
    arena_free(arena);
    return ok;
}
