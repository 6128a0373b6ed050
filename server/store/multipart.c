#include "store/multipart.h"

#include <inttypes.h>

#include "base/text.h"
#include "store/bucket_call.h"
#include "store/sigv4.h"

static const struct bucket_dialect *dialect_of(const struct store *store)
{
    return bucket_of(store)->dialect;
}

bool multipart_begin(const struct store *store, struct arena *arena, const char *name,
                     const char **id, struct error *err)
{
    static const struct payload nothing = {.fd = -1};
    struct bucket_request request = {.method = "POST",
                                     .name = name,
                                     .query = "uploads=",
                                     .payload = &nothing,
                                     .permission = dialect_of(store)->permission_to_write,
                                     .wants_xml = true};

    if (!bucket_call(bucket_of(store), arena, &request, err))
        return false;
    *id = xml_find(request.reply.xml, "UploadId");
    return **id || fail(err, ERR_UNAVAILABLE, "the store gave an upload no id");
}

static const char *upload_query(struct arena *arena, const char *id)
{
    return arena_printf(arena, "uploadId=%s", sigv4_escape(arena, id, ""));
}

const char *multipart_part_query(struct arena *arena, const char *id, int part)
{
    return arena_printf(arena, "partNumber=%d&%s", part, upload_query(arena, id));
}

bool multipart_complete(const struct store *store, struct arena *arena, const char *name,
                        struct parts parts, const char *const *etags, struct error *err)
{
    struct buf manifest = {.arena = arena};

    buf_text(&manifest, "<CompleteMultipartUpload>");
    for (int i = 0; i < parts.count; i++)
        buf_printf(&manifest, "<Part><PartNumber>%d</PartNumber><ETag>%s</ETag></Part>", i + 1,
                   xml_escape(arena, etags[i]));
    buf_text(&manifest, "</CompleteMultipartUpload>");

    struct payload payload = payload_of_bytes(buf_bytes(&manifest));
    struct bucket_request request = {.method = "POST",
                                     .name = name,
                                     .query = upload_query(arena, parts.id),
                                     .payload = &payload,
                                     .permission = dialect_of(store)->permission_to_write,
                                     .timeout = TIMEOUT_LONG,
                                     .writes_once = dialect_of(store)->joins_once,
                                     .wants_xml = true};

    if (bucket_call(bucket_of(store), arena, &request, err))
        return true;
    return err->code == ERR_NOT_FOUND || err->code == ERR_ALREADY_WRITTEN;
}

/* Clients do not pass on their parts' ETags, so the store is asked for them. */
static bool list_etags(const struct store *store, struct arena *arena, const char *name,
                       struct parts parts, const char **etags, struct error *err)
{
    int64_t listed = 0, before = -1, number;

    while (listed > before && listed < parts.count) {
        const char *query = arena_printf(arena, "part-number-marker=%" PRId64 "&%s", listed,
                                         upload_query(arena, parts.id));
        struct bucket_request request = {.method = "GET",
                                         .name = name,
                                         .query = query,
                                         .permission = dialect_of(store)->permission_to_list_parts,
                                         .timeout = TIMEOUT_SHORT,
                                         .wants_xml = true};
        const struct xml *page = &request.reply.xml;

        if (!bucket_call(bucket_of(store), arena, &request, err))
            return false;
        before = listed;
        for (size_t i = 0; i < page->child_count && listed < parts.count; i++) {
            const char *number_text = xml_find(page->children[i], "PartNumber");
            bool is_next = integer_parse(number_text, listed + 1, listed + 1, &number);

            if (is_next)
                etags[listed++] = xml_find(page->children[i], "ETag");
        }
        if (text_is(xml_find(*page, "IsTruncated"), "false"))
            break; /* MinIO crashes if it is asked for a page past the last part */
    }
    if (listed != parts.count)
        return fail(err, ERR_UPLOAD_INCOMPLETE, "part %" PRId64 " of %d has not been written",
                    listed + 1, parts.count);
    return true;
}

bool multipart_join(const struct store *store, const char *name, struct parts parts,
                    struct error *err)
{
    struct arena *arena = arena_new();
    const char **etags = ARENA_ARRAY(arena, const char *, (size_t)parts.count);
    bool ok;

    if (list_etags(store, arena, name, parts, etags, err))
        ok = multipart_complete(store, arena, name, parts, etags, err);
    else
        ok = err->code == ERR_NOT_FOUND;
    arena_free(arena);
    return ok;
}

struct bucket_request multipart_abort_request(const struct store *store, struct arena *arena,
                                              const char *name, const char *id)
{
    return (struct bucket_request){.method = "DELETE",
                                   .name = name,
                                   .query = upload_query(arena, id),
                                   .permission = dialect_of(store)->permission_to_abort};
}

/* It lists the uploads, since a start that was repeated may have left one whose id nobody has. */
bool multipart_abort_all(const struct store *store, struct arena *arena, const char *name,
                         struct error *err)
{
    const char *query =
        arena_printf(arena, "%s&uploads=", bucket_prefix_query(bucket_of(store), arena, name));
    struct bucket_request request = {.method = "GET",
                                     .query = query,
                                     .permission = dialect_of(store)->permission_to_list_uploads,
                                     .wants_xml = true};
    size_t next = 0;

    if (!bucket_call(bucket_of(store), arena, &request, err))
        return false;
    for (const char *id; (id = xml_next(request.reply.xml, "UploadId", &next));) {
        struct bucket_request removal = multipart_abort_request(store, arena, name, id);

        if (!bucket_call_for_status(bucket_of(store), &removal, err) && err->code != ERR_NOT_FOUND)
            return false;
    }
    return true;
}
