#include "store/bucket_objects.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "store/bucket_call.h"

#define QUICK_PUT_MAX (512 * KIB)

const char *bucket_object_name(struct arena *arena, struct object_key key)
{
    return arena_strdup(arena, key_text(key).hex);
}

static struct bucket_request write_once_request(const struct store *store, const char *name,
                                                const struct payload *payload)
{
    return (struct bucket_request){.method = "PUT",
                                   .name = name,
                                   .payload = payload,
                                   .permission = bucket_of(store)->dialect->permission_to_write,
                                   .writes_once = true};
}

bool bucket_put(const struct store *store, struct object_key key, struct payload payload,
                struct error *err)
{
    struct key_text name = key_text(key);
    struct bucket_request request = write_once_request(store, name.hex, &payload);

    if (payload.size <= QUICK_PUT_MAX)
        request.timeout = TIMEOUT_SHORT;
    if (bucket_call_for_status(bucket_of(store), &request, err))
        return true;
    /* No client has a URL for a key that the daemon writes, so an earlier try wrote the object. */
    return err->code == ERR_ALREADY_WRITTEN && request.was_repeated;
}

/* The timeout is not the short one: a try that was given up could land on top of a later marker. */
bool bucket_write_marker(const struct store *store, struct bytes text, struct error *err)
{
    struct payload payload = payload_of_bytes(text);
    struct bucket_request request = {.method = "PUT",
                                     .name = MARKER_NAME,
                                     .payload = &payload,
                                     .permission = bucket_of(store)->dialect->permission_to_write};

    return bucket_call_for_status(bucket_of(store), &request, err);
}

bool bucket_create_empty(const struct store *store, const char *name, struct error *err)
{
    struct payload empty = payload_of_bytes(bytes_of_text(""));
    struct bucket_request request = write_once_request(store, name, &empty);

    return bucket_call_for_status(bucket_of(store), &request, err);
}

/* Writes the probe twice, and one of the writes must be refused. */
bool bucket_check_writes_once(const struct store *store, struct error *err)
{
    struct payload payload =
        payload_of_bytes(bytes_of_text("Tarn writes this to test If-None-Match.\n"));
    struct bucket_request request = write_once_request(store, PROBE_NAME, &payload);

    for (int i = 0; i < 2; i++) {
        if (bucket_call_for_status(bucket_of(store), &request, err))
            continue;
        if (err->code == ERR_ALREADY_WRITTEN || err->code == ERR_STORAGE_FULL)
            return true; /* a full store can still serve reads and deletes */
        return fail_within(err, "cannot write to the store");
    }

    const char *header = bucket_of(store)->dialect->write_once_header;
    return fail(err, ERR_INVALID_REQUEST,
                "the store ignores %.*s, so a writer could swap a file after its check",
                (int)strcspn(header, ":"), header);
}

struct bucket_request bucket_read_request(const struct store *store, const char *name)
{
    return (struct bucket_request){.method = "GET",
                                   .name = name,
                                   .permission = bucket_of(store)->dialect->permission_to_read,
                                   .timeout = TIMEOUT_SHORT};
}

/* No signature can forbid the header. aws-chunked tells only how the PUT was sent. */
bool bucket_check_not_encoded(const struct bucket_reply *reply, struct error *err)
{
    const char *encoding = bucket_reply_header(reply, "Content-Encoding");

    if (!*encoding || text_is(encoding, "identity") || text_is(encoding, "aws-chunked"))
        return true;
    return fail(err, ERR_INVALID_REQUEST,
                "the file has a Content-Encoding, which its readers would undo; upload it without");
}

/* `reply` gets the store's, unless the object is empty. */
static bool read_tail(const struct store *store, struct arena *arena, struct object_key key,
                      size_t limit, struct bucket_reply *reply, struct bytes *tail, int64_t *size,
                      struct error *err)
{
    struct key_text name = key_text(key);
    struct bucket_request request = bucket_read_request(store, name.hex);

    request.header = arena_printf(arena, "Range: bytes=-%zu", limit);
    if (!bucket_call(bucket_of(store), arena, &request, err)) {
        *tail = bytes_of_text("");
        *size = 0;
        return err->code == ERR_BAD_RANGE; /* an empty object has no last bytes */
    }
    *reply = request.reply;
    *tail = buf_bytes(&reply->body);
    *size = reply->object_size >= 0 ? reply->object_size : (int64_t)tail->size;
    return true;
}

bool bucket_get_tail(const struct store *store, struct arena *arena, struct object_key key,
                     size_t limit, struct bytes *tail, int64_t *size, struct error *err)
{
    return read_tail(store, arena, key, limit, &(struct bucket_reply){0}, tail, size, err);
}

bool bucket_get_upload_tail(const struct store *store, struct arena *arena, struct object_key key,
                            size_t limit, struct bytes *tail, int64_t *size, struct error *err)
{
    struct bucket_reply reply = {0};

    return read_tail(store, arena, key, limit, &reply, tail, size, err) &&
           bucket_check_not_encoded(&reply, err);
}

bool bucket_get_into(const struct store *store, struct object_key key, int fd, struct error *err)
{
    struct key_text name = key_text(key);
    struct bucket_request request = bucket_read_request(store, name.hex);

    request.into = &fd;
    return bucket_call_for_status(bucket_of(store), &request, err);
}

bool bucket_get_range(const struct store *store, struct object_range range, struct byte_run *run,
                      struct error *err)
{
    struct key_text name = key_text(range.key);
    struct bucket_request request = bucket_read_request(store, name.hex);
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

bool bucket_read_marker(const struct store *store, struct arena *arena, struct bytes *text,
                        struct error *err)
{
    struct bucket_request request = bucket_read_request(store, MARKER_NAME);

    if (!bucket_call(bucket_of(store), arena, &request, err))
        return false;
    *text = buf_bytes(&request.reply.body);
    return true;
}
