/* Objects in a bucket, each named by its key in hex. */
#include "store/s3.h"

#include <string.h>

#include "base/text.h"

/* Larger objects go in parts: S3 takes at most 5 GiB in one PUT, and a retry then costs a part. */
#define SINGLE_PUT_MAX (32 * MIB)
#define QUICK_PUT_MAX (512 * KIB)

#define TO_READ                                                                                    \
    "s3:GetObject on the prefix, and s3:ListBucket on the bucket, without which S3 denies a "      \
    "read of an object that is not there"

bool s3_call(const struct store *store, struct bucket_call *call, struct error *err)
{
    struct arena *arena = arena_new();
    bool ok = bucket_call(store->bucket, arena, call, err);

    arena_free(arena);
    return ok;
}

/* Nobody else has a URL for a key that the daemon writes itself. */
static bool put(const struct store *store, struct object_key key, struct payload payload,
                struct error *err)
{
    struct key_text name = key_text(key);
    struct bucket_call call = {"PUT",
                               name.hex,
                               .payload = &payload,
                               .permission = TO_WRITE,
                               .pace =
                                   payload.bytes.size <= QUICK_PUT_MAX ? PACE_QUICK : PACE_USUAL,
                               .writes_once = true};

    if (payload.bytes.size > SINGLE_PUT_MAX)
        return s3_put_in_parts(store, key, payload, err);
    return s3_call(store, &call, err) || (err->code == ERR_ALREADY_WRITTEN && call.was_repeated);
}

static bool get_tail(const struct store *store, struct arena *arena, struct object_key key,
                     size_t limit, struct bytes *tail, int64_t *size, struct error *err)
{
    struct key_text name = key_text(key);
    struct bucket_call call = {"GET", name.hex,
                               .header = arena_printf(arena, "Range: bytes=-%zu", limit),
                               .permission = TO_READ, .pace = PACE_QUICK};
    bool is_read = bucket_call(store->bucket, arena, &call, err);

    *tail = is_read ? buf_bytes(&call.reply.body) : bytes_of_text("");
    *size = is_read && call.reply.total >= 0 ? call.reply.total : (int64_t)tail->size;
    return is_read || err->code == ERR_BAD_RANGE;
}

static bool get_into(const struct store *store, struct object_key key, int fd, struct error *err)
{
    struct key_text name = key_text(key);
    struct bucket_call call = {"GET", name.hex, .permission = TO_READ, .pace = PACE_QUICK,
                               .into = &fd};

    return s3_call(store, &call, err);
}

const char *s3_prefix_query(const struct store *store, struct arena *arena, const char *name)
{
    return arena_printf(arena, "prefix=%s%s", sigv4_escape(arena, store->bucket->prefix, ""), name);
}

static bool read_marker(const struct store *store, struct arena *arena, struct bytes *text,
                        struct error *err)
{
    struct bucket_call call = {"GET", MARKER_NAME, .permission = TO_READ, .pace = PACE_QUICK};
    bool ok = bucket_call(store->bucket, arena, &call, err);

    *text = buf_bytes(&call.reply.body);
    return ok;
}

/* Not quick: a try that was given up could land on top of a later marker. */
static bool write_marker(const struct store *store, struct bytes text, struct error *err)
{
    return s3_call(store,
                   &(struct bucket_call){"PUT", MARKER_NAME, .payload = &(struct payload){-1, text},
                                         .permission = TO_WRITE},
                   err);
}

static bool create_empty(const struct store *store, const char *name, struct error *err)
{
    struct payload empty = {-1, bytes_of_text("")};
    struct bucket_call call = {"PUT", name, .payload = &empty, .permission = TO_WRITE,
                               .writes_once = true};

    return s3_call(store, &call, err);
}

static bool visit_page(const struct store *store, struct xml page, store_visitor *visit,
                       void *argument, struct error *err)
{
    const char *prefix = store->bucket->prefix, *key, *size;
    size_t next_key = 0, next_size = 0;

    while ((key = xml_next(page, "Key", &next_key))) {
        struct listed entry = {key + strnlen(key, strlen(prefix))};

        if (!(size = xml_next(page, "Size", &next_size)) ||
            !integer_parse(size, 0, INT64_MAX, &entry.size))
            return fail(err, ERR_UNAVAILABLE, "the store lists an object without its size");
        if (!store_visit(store, entry, visit, argument, err))
            return false;
    }
    return true;
}

static bool list(const struct store *store, store_visitor *visit, void *argument, struct error *err)
{
    struct arena *arena = arena_new();
    const char *onward = "";
    bool ok = true;

    while (ok && onward) {
        struct arena *previous = arena;
        struct bucket_call call = {"GET", .permission = "s3:ListBucket on the bucket",
                                   .wants_xml = true};

        arena = arena_new();
        call.query =
            arena_printf(arena, "%slist-type=2&%s", onward, s3_prefix_query(store, arena, ""));
        arena_free(previous);
        ok = bucket_call(store->bucket, arena, &call, err) &&
             visit_page(store, call.reply.xml, visit, argument, err);

        const char *token = xml_find(call.reply.xml, "NextContinuationToken");
        onward = *token
                     ? arena_printf(arena, "continuation-token=%s&", sigv4_escape(arena, token, ""))
                     : NULL;
    }
    arena_free(arena);
    return ok;
}

/* The first write may find the probe of an earlier start. The second must. */
static bool check_writes_once(const struct store *store, struct error *err)
{
    const struct payload payload = {-1, bytes_of_text("Tarn writes this to test If-None-Match.\n")};
    struct bucket_call call = {"PUT", PROBE_NAME, .payload = &payload, .permission = TO_WRITE,
                               .writes_once = true};

    for (int i = 0; i < 2; i++)
        if (!s3_call(store, &call, err))
            return err->code == ERR_ALREADY_WRITTEN || err->code == ERR_STORAGE_FULL ||
                   fail_within(err, "cannot write to the store");
    return fail(err, ERR_INVALID_REQUEST,
                "the store ignores If-None-Match, so a writer could swap a file after its check");
}

bool s3_open(struct arena *arena, const struct store_settings *settings, struct store *store,
             struct error *err)
{
    static const struct store_driver driver = {
        put, s3_join, get_tail, get_into, s3_delete, read_marker, write_marker, create_empty, list};

    store->driver = &driver;
    return bucket_open(arena, settings, &store->bucket, err) && check_writes_once(store, err);
}
