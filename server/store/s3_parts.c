/* Multipart uploads: those that clients fill, and the daemon's own. */
#include "store/s3.h"

#include <inttypes.h>

#include "base/parallel.h"
#include "base/text.h"

#define MIN_PART_BYTES (16 * MIB)

enum { PARTS_AT_ONCE = 4 };

bool s3_begin_parts(const struct store *store, struct arena *arena, struct object_key key,
                    const char **id, struct error *err)
{
    static const struct payload nothing = {.fd = -1};
    struct key_text name = key_text(key);
    struct bucket_call call = {
        "POST",           name.hex, "uploads=", .payload = &nothing, .permission = TO_WRITE,
        .wants_xml = true};

    if (!bucket_call(store->bucket, arena, &call, err))
        return false;
    *id = xml_find(call.reply.xml, "UploadId");
    return **id || fail(err, ERR_UNAVAILABLE, "the store gave an upload no id");
}

static const char *upload_query(struct arena *arena, const char *id)
{
    return arena_printf(arena, "uploadId=%s", sigv4_escape(arena, id, ""));
}

/* `tags` has the ETag of each part. */
static bool complete(const struct store *store, struct arena *arena, const char *name,
                     struct parts parts, const char *const *tags, struct error *err)
{
    struct buf manifest = {.arena = arena};

    buf_text(&manifest, "<CompleteMultipartUpload>");
    for (int i = 0; i < parts.count; i++)
        buf_printf(&manifest, "<Part><PartNumber>%d</PartNumber><ETag>%s</ETag></Part>", i + 1,
                   xml_escape(arena, tags[i]));
    buf_text(&manifest, "</CompleteMultipartUpload>");

    struct payload payload = {-1, buf_bytes(&manifest)};
    struct bucket_call call = {"POST",
                               name,
                               upload_query(arena, parts.id),
                               .payload = &payload,
                               .permission = TO_WRITE,
                               .pace = PACE_SLOW,
                               .writes_once = true,
                               .wants_xml = true};

    /* An upload that has been joined is gone. Whether there is an object, reading it will show. */
    return bucket_call(store->bucket, arena, &call, err) || err->code == ERR_NOT_FOUND ||
           err->code == ERR_ALREADY_WRITTEN;
}

/* Clients do not pass on their parts' tags, so the store is asked for them. */
static bool list_tags(const struct store *store, struct arena *arena, const char *name,
                      struct parts parts, const char **tags, struct error *err)
{
    int64_t listed = 0, before = -1, number;

    while (listed > before && listed < parts.count) {
        const char *query = arena_printf(arena, "part-number-marker=%" PRId64 "&%s", listed,
                                         upload_query(arena, parts.id));
        struct bucket_call call = {"GET",
                                   name,
                                   query,
                                   .permission = "s3:ListMultipartUploadParts on the prefix",
                                   .pace = PACE_QUICK,
                                   .wants_xml = true};
        const struct xml *page = &call.reply.xml;

        if (!bucket_call(store->bucket, arena, &call, err))
            return false;
        before = listed;
        for (size_t i = 0; i < page->child_count && listed < parts.count; i++)
            if (integer_parse(xml_find(page->children[i], "PartNumber"), listed + 1, listed + 1,
                              &number))
                tags[listed++] = xml_find(page->children[i], "ETag");
    }
    return listed == parts.count ||
           fail(err, ERR_UPLOAD_INCOMPLETE, "part %" PRId64 " of %d has not been written",
                listed + 1, parts.count);
}

bool s3_join(const struct store *store, struct object_key key, struct parts parts,
             struct error *err)
{
    struct arena *arena = arena_new();
    const char **tags = ARENA_ARRAY(arena, const char *, (size_t)parts.count);
    struct key_text name = key_text(key);

    bool ok = list_tags(store, arena, name.hex, parts, tags, err)
                  ? complete(store, arena, name.hex, parts, tags, err)
                  : err->code == ERR_NOT_FOUND;
    arena_free(arena);
    return ok;
}

static struct bucket_call abort_call(struct arena *arena, const char *name, const char *id)
{
    return (struct bucket_call){"DELETE", name, upload_query(arena, id),
                                .permission = "s3:AbortMultipartUpload on the prefix"};
}

/* By a listing, since a start that was repeated may have left an upload whose id nobody has. */
bool s3_abort_uploads(const struct store *store, struct arena *arena, const char *name,
                      struct error *err)
{
    const char *query = arena_printf(arena, "%s&uploads=", s3_prefix_query(store, arena, name));
    struct bucket_call call = {"GET", NULL, query,
                               .permission = "s3:ListBucketMultipartUploads on the bucket",
                               .wants_xml = true};
    size_t next = 0;

    if (!bucket_call(store->bucket, arena, &call, err))
        return false;
    for (const char *id; (id = xml_next(call.reply.xml, "UploadId", &next));) {
        struct bucket_call removal = abort_call(arena, name, id);

        if (!s3_call(store, &removal, err) && err->code != ERR_NOT_FOUND)
            return false;
    }
    return true;
}

/* One of the daemon's own writes. Each part is sent straight from the payload, and never copied. */
struct writing {
    const struct store *store;
    struct key_text name;
    struct payload payload;
    struct parts parts;

    pthread_mutex_t lock; /* over the arena, while parts are being sent */
    struct arena *arena;
    const char **tags;
};

size_t s3_part_size(size_t size)
{
    return MAX(MIN_PART_BYTES, howmany(size, STORE_MAX_PARTS));
}

static bool put_part(void *argument, size_t index, struct error *err)
{
    struct writing *writing = argument;
    struct arena *scratch = arena_new();
    struct payload part = writing->payload;
    size_t size = s3_part_size(part.bytes.size);
    const char *query = arena_printf(scratch, "partNumber=%zu&%s", index + 1,
                                     upload_query(scratch, writing->parts.id));
    struct bucket_call call = {"PUT", writing->name.hex, query, .payload = &part,
                               .permission = TO_WRITE};

    part.offset = index * size;
    part.bytes.size = MIN(size, part.bytes.size - part.offset);

    bool ok = bucket_call(writing->store->bucket, scratch, &call, err);
    if (ok) {
        pthread_mutex_lock(&writing->lock);
        writing->tags[index] = arena_strdup(writing->arena, call.reply.etag);
        pthread_mutex_unlock(&writing->lock);
    }
    arena_free(scratch);
    return ok;
}

static bool check_written(const struct writing *writing, struct object_key key, struct error *err)
{
    struct bytes tail;
    int64_t size;

    return store_get_tail(writing->store, writing->arena, key, 1, &tail, &size, err) &&
           (size == (int64_t)writing->payload.bytes.size ||
            fail(err, ERR_ALREADY_WRITTEN, "the object has been written"));
}

/* Should this fail too, the parts go when the key is collected. */
static void abandon(const struct writing *writing)
{
    struct bucket_call call = abort_call(writing->arena, writing->name.hex, writing->parts.id);
    struct error ignored;

    call.pace = PACE_QUICK;
    call.is_cleanup = true;
    (void)!s3_call(writing->store, &call, &ignored);
}

static bool write_parts(struct writing *writing, struct object_key key, struct error *err)
{
    const struct store *store = writing->store;
    struct arena *arena = writing->arena;
    const char *name = writing->name.hex;

    if (!s3_begin_parts(store, arena, key, &writing->parts.id, err))
        return false;
    if (parallel_for((size_t)writing->parts.count, PARTS_AT_ONCE, put_part, writing, err) &&
        complete(store, arena, name, writing->parts, writing->tags, err) &&
        check_written(writing, key, err))
        return true;
    if (err->code == ERR_NOT_FOUND)
        error_set(err, ERR_UNAVAILABLE, "the store dropped an upload that was being written");
    abandon(writing);
    return false;
}

bool s3_put_in_parts(const struct store *store, struct object_key key, struct payload payload,
                     struct error *err)
{
    struct arena *arena = arena_new();
    size_t count = howmany(payload.bytes.size, s3_part_size(payload.bytes.size));
    struct writing writing = {store,
                              key_text(key),
                              payload,
                              {(int32_t)count},
                              PTHREAD_MUTEX_INITIALIZER,
                              arena,
                              ARENA_ARRAY(arena, const char *, count)};

    bool ok = write_parts(&writing, key, err);
    arena_free(arena);
    return ok;
}
