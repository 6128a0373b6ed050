/* Objects in a bucket, each named by its key in hex. */
#include "store/bucket.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"

static const struct payload nothing = {.fd = -1};

/* For a call whose reply has nothing to keep. */
static bool call_once(const struct store *store, struct bucket_call *call, struct error *err)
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
    struct bucket_call call = {"PUT", name.hex, .payload = &payload, .writes_once = true};

    return call_once(store, &call, err) || (err->code == ERR_ALREADY_WRITTEN && call.was_repeated);
}

static bool get_tail(const struct store *store, struct arena *arena, struct object_key key,
                     size_t limit, struct bytes *tail, int64_t *size, struct error *err)
{
    struct key_text name = key_text(key);
    struct bucket_call call = {"GET", name.hex,
                               .header = arena_printf(arena, "Range: bytes=-%zu", limit)};
    bool is_read = bucket_call(store->bucket, arena, &call, err);

    *tail = is_read ? buf_bytes(&call.body) : bytes_of_text("");
    *size = is_read && call.total >= 0 ? call.total : (int64_t)tail->size;
    return is_read || err->code == ERR_BAD_RANGE;
}

static bool get_into(const struct store *store, struct object_key key, int fd, struct error *err)
{
    struct key_text name = key_text(key);

    return call_once(store, &(struct bucket_call){"GET", name.hex, .into = &fd}, err);
}

bool s3_begin_parts(const struct store *store, struct arena *arena, struct object_key key,
                    const char **id, struct error *err)
{
    struct key_text name = key_text(key);
    struct bucket_call call = {"POST", name.hex, "uploads=", .payload = &nothing,
                               .wants_xml = true};

    if (!bucket_call(store->bucket, arena, &call, err))
        return false;
    *id = xml_find(call.xml, "UploadId");
    return **id || fail(err, ERR_UNAVAILABLE, "the store gave an upload no id");
}

static const char *upload_query(struct arena *arena, const char *id)
{
    return arena_printf(arena, "uploadId=%s", sigv4_escape(arena, id, ""));
}

/* Clients do not pass on their parts' tags, so the store is asked for them. */
static bool write_manifest(const struct store *store, const char *name, struct parts parts,
                           struct buf *manifest, struct error *err)
{
    struct arena *arena = manifest->arena;
    int64_t listed = 0, before = -1, number;

    buf_text(manifest, "<CompleteMultipartUpload>");
    while (listed > before && listed < parts.count) {
        struct bucket_call call = {"GET", name,
                                   arena_printf(arena, "part-number-marker=%" PRId64 "&%s", listed,
                                                upload_query(arena, parts.id)),
                                   .wants_xml = true};
        size_t next_number = 0, next_tag = 0;
        const char *text, *tag;

        if (!bucket_call(store->bucket, arena, &call, err))
            return false;
        for (before = listed; (text = xml_next(call.xml, "PartNumber", &next_number)) &&
                              (tag = xml_next(call.xml, "ETag", &next_tag)) &&
                              integer_parse(text, listed + 1, listed + 1, &number);)
            buf_printf(manifest, "<Part><PartNumber>%" PRId64 "</PartNumber><ETag>%s</ETag></Part>",
                       ++listed, xml_escape(arena, tag));
    }
    buf_text(manifest, "</CompleteMultipartUpload>");
    return listed == parts.count ||
           fail(err, ERR_UPLOAD_INCOMPLETE, "part %" PRId64 " of %d has not been written",
                listed + 1, parts.count);
}

/* An upload that has been joined is gone. Whether there is an object, reading it will show. */
static bool join(const struct store *store, struct object_key key, struct parts parts,
                 struct error *err)
{
    struct arena *arena = arena_new();
    struct buf manifest = {.arena = arena};
    struct key_text name = key_text(key);

    bool ok =
        write_manifest(store, name.hex, parts, &manifest, err) &&
        bucket_call(store->bucket, arena,
                    &(struct bucket_call){"POST", name.hex, upload_query(arena, parts.id),
                                          .payload = &(struct payload){-1, buf_bytes(&manifest)},
                                          .writes_once = true, .wants_xml = true},
                    err);
    arena_free(arena);
    return ok || err->code == ERR_NOT_FOUND || err->code == ERR_ALREADY_WRITTEN;
}

static bool delete_if_there(const struct store *store, const char *name, const char *query,
                            struct error *err)
{
    return call_once(store, &(struct bucket_call){"DELETE", name, query}, err) ||
           err->code == ERR_NOT_FOUND;
}

static const char *prefix_query(const struct store *store, struct arena *arena, const char *name)
{
    return arena_printf(arena, "prefix=%s%s", sigv4_escape(arena, store->bucket->prefix, ""), name);
}

/* By a listing, since a start that was repeated may have left an upload whose id nobody has. */
static bool abort_uploads(const struct store *store, struct arena *arena, const char *name,
                          struct error *err)
{
    struct bucket_call call = {"GET", NULL,
                               arena_printf(arena, "%s&uploads=", prefix_query(store, arena, name)),
                               .wants_xml = true};
    size_t next = 0;

    if (!bucket_call(store->bucket, arena, &call, err))
        return false;
    for (const char *id; (id = xml_next(call.xml, "UploadId", &next));)
        if (!delete_if_there(store, name, upload_query(arena, id), err))
            return false;
    return true;
}

static bool delete_together(const struct store *store, struct arena *arena,
                            const struct object_key *keys, size_t count, struct error *err)
{
    struct buf list = {.arena = arena}, header = {.arena = arena};
    const char *prefix = xml_escape(arena, store->bucket->prefix);

    buf_text(&list, "<Delete><Quiet>true</Quiet>");
    for (size_t i = 0; i < count; i++)
        buf_printf(&list, "<Object><Key>%s%s</Key></Object>", prefix, key_text(keys[i]).hex);
    buf_text(&list, "</Delete>");
    buf_text(&header, "Content-MD5: ");
    buf_base64(&header, checksum_md5(arena, buf_bytes(&list)));
    return bucket_call(store->bucket, arena,
                       &(struct bucket_call){"POST", NULL, "delete=", buf_string(&header),
                                             &(struct payload){-1, buf_bytes(&list)},
                                             .wants_xml = true},
                       err);
}

/* Not every store can delete many at once. */
static bool remove_all(const struct store *store, const struct object_key *keys,
                       const int32_t *parts, size_t count, struct error *err)
{
    struct arena *arena = arena_new();
    bool ok = true;

    for (size_t i = 0; ok && i < count; i++)
        ok = parts[i] == 0 || abort_uploads(store, arena, key_text(keys[i]).hex, err);
    if (ok && !delete_together(store, arena, keys, count, err))
        for (size_t i = 0; ok && i < count; i++)
            ok = delete_if_there(store, key_text(keys[i]).hex, NULL, err);
    arena_free(arena);
    return ok;
}

static bool read_marker(const struct store *store, struct arena *arena, struct bytes *text,
                        struct error *err)
{
    struct bucket_call call = {"GET", MARKER_NAME};
    bool ok = bucket_call(store->bucket, arena, &call, err);

    *text = buf_bytes(&call.body);
    return ok;
}

static bool write_marker(const struct store *store, struct bytes text, struct error *err)
{
    return call_once(
        store, &(struct bucket_call){"PUT", MARKER_NAME, .payload = &(struct payload){-1, text}},
        err);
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
        struct bucket_call call = {"GET", .wants_xml = true};

        arena = arena_new();
        call.query =
            arena_printf(arena, "%slist-type=2&%s", onward, prefix_query(store, arena, ""));
        arena_free(previous);
        ok = bucket_call(store->bucket, arena, &call, err) &&
             visit_page(store, call.xml, visit, argument, err);

        const char *token = xml_find(call.xml, "NextContinuationToken");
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

    for (int i = 0; i < 2; i++)
        if (!call_once(
                store,
                &(struct bucket_call){"PUT", PROBE_NAME, .payload = &payload, .writes_once = true},
                err))
            return err->code == ERR_ALREADY_WRITTEN || err->code == ERR_STORAGE_FULL ||
                   fail_within(err, "cannot write to the store");
    return fail(err, ERR_INVALID_REQUEST,
                "the store ignores If-None-Match, so a writer could swap a file after its check");
}

bool s3_open(struct arena *arena, const struct store_settings *settings, struct store *store,
             struct error *err)
{
    static const struct store_driver driver = {put,        join,        get_tail,     get_into,
                                               remove_all, read_marker, write_marker, list};

    store->driver = &driver;
    return bucket_open(arena, settings, &store->bucket, err) && check_writes_once(store, err);
}
