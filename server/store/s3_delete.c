/*
 * Deleting from a bucket. Where versioning is on, or ever was, a plain delete only hides an object
 * behind a delete marker. The reply says so, and then each version is deleted by its id. A bucket
 * without versions thus needs no permission for them.
 */
#include "store/s3.h"

#include <stdatomic.h>
#include <string.h>

#include "base/log.h"
#include "base/parallel.h"
#include "base/text.h"

#define TO_DELETE "s3:DeleteObject on the prefix"

enum fate { STILL_THERE, HIDDEN, GONE };

struct batch {
    const struct store *store;
    struct deletion *deletions;
    enum fate *fates;
    size_t count;
};

/* A failure is the object's own, unless the store cannot be reached at all. */
static bool record_failure(const struct batch *batch, size_t index, const struct error *err)
{
    batch->deletions[index].error = *err;
    return !batch->store->bucket->is_unreachable;
}

static bool abort_parts(void *argument, size_t index, struct error *err)
{
    const struct batch *batch = argument;
    const struct deletion *deletion = &batch->deletions[index];
    struct arena *arena = arena_new();

    bool ok = deletion->parts == 0 ||
              s3_abort_uploads(batch->store, arena, key_text(deletion->key).hex, err);
    arena_free(arena);
    return ok || record_failure(batch, index, err);
}

static bool is_about(const struct store *store, struct xml entry, const char *name)
{
    const char *key = xml_find(entry, "Key"), *prefix = store->bucket->prefix;

    return bytes_start_with(bytes_of_text(key), prefix) && strcmp(key + strlen(prefix), name) == 0;
}

/* The reply's entries come in any order. */
static enum fate find_fate(const struct store *store, struct xml reply, const char *name)
{
    for (size_t i = 0; i < reply.child_count; i++) {
        struct xml entry = reply.children[i];

        if (strcmp(entry.name, "Deleted") == 0 && is_about(store, entry, name))
            return strcmp(xml_find(entry, "DeleteMarker"), "true") == 0 ? HIDDEN : GONE;
    }
    return STILL_THERE;
}

/* False only if the store is away. Not every store has this call, so its refusal decides nothing.
 */
static bool delete_together(const struct batch *batch, struct arena *arena, struct error *err)
{
    const struct store *store = batch->store;
    struct buf list = {.arena = arena}, header = {.arena = arena};
    const char *prefix = xml_escape(arena, store->bucket->prefix);

    buf_text(&list, "<Delete>");
    for (size_t i = 0; i < batch->count; i++)
        buf_printf(&list, "<Object><Key>%s%s</Key></Object>", prefix,
                   key_text(batch->deletions[i].key).hex);
    buf_text(&list, "</Delete>");
    buf_text(&header, "Content-MD5: ");
    buf_base64(&header, checksum_md5(arena, buf_bytes(&list)));

    struct payload payload = {-1, buf_bytes(&list)};
    struct bucket_call call = {"POST",   NULL,      "delete=",        buf_string(&header),
                               &payload, TO_DELETE, .wants_xml = true};
    if (!bucket_call(store->bucket, arena, &call, err))
        return call.reply.status != 0;
    for (size_t i = 0; i < batch->count; i++)
        batch->fates[i] = find_fate(store, call.reply.xml, key_text(batch->deletions[i].key).hex);
    return true;
}

static bool delete_alone(const struct store *store, const char *name, enum fate *fate,
                         struct error *err)
{
    struct bucket_call call = {"DELETE", name, .permission = TO_DELETE};

    if (!s3_call(store, &call, err) && err->code != ERR_NOT_FOUND)
        return false;
    *fate = call.reply.is_delete_marker ? HIDDEN : GONE;
    return true;
}

static bool delete_version(const struct store *store, struct arena *arena, const char *name,
                           const char *id, struct error *err)
{
    const char *query = arena_printf(arena, "versionId=%s", sigv4_escape(arena, id, ""));
    struct bucket_call call = {"DELETE", name, query,
                               .permission = "s3:DeleteObjectVersion on the prefix"};

    return s3_call(store, &call, err) || err->code == ERR_NOT_FOUND;
}

/* A page lists the newest first. Going backwards, a version that must stay is still hidden. */
static bool delete_versions(const struct store *store, struct arena *arena, const char *name,
                            struct error *err)
{
    const char *query = arena_printf(arena, "%s&versions=", s3_prefix_query(store, arena, name));
    struct bucket_call call = {
        "GET", NULL, query, .permission = "s3:ListBucketVersions on the bucket", .wants_xml = true};
    const struct xml *page = &call.reply.xml;
    size_t deleted;

    do {
        if (!bucket_call(store->bucket, arena, &call, err))
            return false;
        deleted = 0;
        for (size_t i = page->child_count; i-- > 0;) {
            if (!is_about(store, page->children[i], name))
                continue;
            if (!delete_version(store, arena, name, xml_find(page->children[i], "VersionId"), err))
                return false;
            deleted++;
        }
    } while (deleted > 0 && strcmp(xml_find(*page, "IsTruncated"), "true") == 0);
    return true;
}

static bool purge(const struct store *store, const char *name, struct error *err)
{
    struct arena *arena = arena_new();

    if (!atomic_exchange(&store->bucket->is_versioned, true))
        log_event(LOG_WARNING, "bucket_versioned",
                  log_text("cause",
                           "the bucket keeps versions; the daemon deletes every version of "
                           "the files that it collects or erases, and any others stay "
                           "until a lifecycle rule expires noncurrent versions"));

    bool ok = delete_versions(store, arena, name, err);
    arena_free(arena);
    return ok || fail_within(err, "the bucket is versioned, and still keeps the object's data");
}

static bool finish_deletion(void *argument, size_t index, struct error *err)
{
    const struct batch *batch = argument;
    struct key_text name = key_text(batch->deletions[index].key);
    enum fate fate = batch->fates[index];

    if (fate == STILL_THERE && !delete_alone(batch->store, name.hex, &fate, err))
        return record_failure(batch, index, err);
    if (fate == HIDDEN && !purge(batch->store, name.hex, err))
        return record_failure(batch, index, err);
    return true;
}

/* Parts go first, so that none can be joined into an object that has just been deleted. */
bool s3_delete(const struct store *store, struct deletion *deletions, size_t count,
               struct error *err)
{
    struct arena *arena = arena_new();
    struct batch batch = {store, deletions, ARENA_ARRAY(arena, enum fate, count), count};
    size_t width = store_concurrency(store);

    bool ok = parallel_for(count, width, abort_parts, &batch, err) &&
              delete_together(&batch, arena, err) &&
              parallel_for(count, width, finish_deletion, &batch, err);
    arena_free(arena);
    return ok;
}
