#include "store/s3_read.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "store/bucket_call.h"
#include "store/sigv4.h"

static struct bucket_request read_request(const char *name)
{
    return (struct bucket_request){
        .method = "GET",
        .name = name,
        .permission = "s3:GetObject on the prefix, and s3:ListBucket on the bucket, without which "
                      "S3 denies a read of an object that is not there",
        .timeout = TIMEOUT_SHORT,
    };
}

bool s3_get_tail(const struct store *store, struct arena *arena, struct object_key key,
                 size_t limit, struct bytes *tail, int64_t *size, struct error *err)
{
    struct key_text name = key_text(key);
    struct bucket_request request = read_request(name.hex);

    request.header = arena_printf(arena, "Range: bytes=-%zu", limit);
    if (!bucket_call(bucket_of(store), arena, &request, err)) {
        *tail = bytes_of_text("");
        *size = 0;
        return err->code == ERR_BAD_RANGE; /* an empty object has no last bytes */
    }
    *tail = buf_bytes(&request.reply.body);
    *size = request.reply.object_size >= 0 ? request.reply.object_size : (int64_t)tail->size;
    return true;
}

bool s3_get_into(const struct store *store, struct object_key key, int fd, struct error *err)
{
    struct key_text name = key_text(key);
    struct bucket_request request = read_request(name.hex);

    request.into = &fd;
    return bucket_call_for_status(bucket_of(store), &request, err);
}

bool s3_get_range(const struct store *store, struct object_range range, struct byte_run *run,
                  struct error *err)
{
    struct key_text name = key_text(range.key);
    struct bucket_request request = read_request(name.hex);
    char header[64];

    snprintf(header, sizeof(header), "Range: bytes=%" PRId64 "-%" PRId64, range.offset,
             range.offset + range.size - 1);
    request.header = header;
    request.into = &run->fd;
    request.into_offset = run->offset;

    bool ok = bucket_call_for_status(bucket_of(store), &request, err);
    run->size = request.reply.bytes_in_file;
    return ok || err->code == ERR_BAD_RANGE;
}

bool s3_read_marker(const struct store *store, struct arena *arena, struct bytes *text,
                    struct error *err)
{
    struct bucket_request request = read_request(MARKER_NAME);

    if (!bucket_call(bucket_of(store), arena, &request, err))
        return false;
    *text = buf_bytes(&request.reply.body);
    return true;
}

static bool add_entries(const struct bucket *bucket, struct xml page, const struct listing *listing,
                        struct error *err)
{
    size_t next_key = 0, next_size = 0;

    for (const char *key; (key = xml_next(page, "Key", &next_key));) {
        const char *name = key + strnlen(key, strlen(bucket->prefix));
        const char *size_text = xml_next(page, "Size", &next_size);
        int64_t size;

        if (!size_text || !integer_parse(size_text, 0, INT64_MAX, &size))
            return fail(err, ERR_UNAVAILABLE, "the store lists an object without its size");
        if (!listing_add(listing, name, size, err))
            return false;
    }
    return true;
}

/* `*token` is "" for the first page. It becomes that of the next, or "" after the last. */
static bool list_page(struct bucket *bucket, struct arena *arena, const struct listing *listing,
                      const char **token, struct error *err)
{
    struct buf query = {.arena = arena};

    if (**token)
        buf_printf(&query, "continuation-token=%s&", sigv4_escape(arena, *token, ""));
    buf_printf(&query, "list-type=2&%s", bucket_prefix_query(bucket, arena, ""));

    struct bucket_request request = {.method = "GET",
                                     .query = buf_string(&query),
                                     .permission = "s3:ListBucket on the bucket",
                                     .wants_xml = true};
    if (!bucket_call(bucket, arena, &request, err))
        return false;
    *token = xml_find(request.reply.xml, "NextContinuationToken");
    return add_entries(bucket, request.reply.xml, listing, err);
}

bool s3_list(const struct store *store, const struct listing *listing, struct error *err)
{
    struct arena *previous = NULL; /* holds the token */
    const char *token = "";
    bool ok;

    do {
        struct arena *arena = arena_new();

        ok = list_page(bucket_of(store), arena, listing, &token, err);
        arena_free(previous);
        previous = arena;
    } while (ok && *token);
    arena_free(previous);
    return ok;
}
