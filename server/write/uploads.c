#include "write/uploads.h"

#include "base/clock.h"
#include "base/parallel.h"
#include "catalog/options.h"
#include "metadata/objects.h"
#include "objects/keys.h"
#include "objects/upload.h"
#include "read/signing.h"

enum { MAX_REREADS = 100 };

/* The call to the store for one upload. Those of a request are made side by side. */
struct store_call {
    const struct store *store;
    struct arena *arena; /* its own, as it may go to another thread */
    struct upload upload;
    int64_t size;
};

static struct store_call *store_calls_new(struct arena *arena, const struct store *store,
                                          size_t count)
{
    struct store_call *calls = ARENA_ARRAY(arena, struct store_call, count);

    for (size_t i = 0; i < count; i++)
        calls[i] = (struct store_call){.store = store, .arena = arena_child(arena)};
    return calls;
}

bool write_open_target(struct caller *caller, const struct table_name *name, bool may_create,
                       const struct table **table, struct error *err)
{
    struct table *stand_in;

    if (access_open_table(caller, name, PRIVILEGE_APPEND, table, err))
        return true;
    if (!may_create || err->code != ERR_NOT_FOUND)
        return false;
    if (!access_open_table_to_come(caller, name, &stand_in, err))
        return false;
    stand_in->name = name->text;
    stand_in->options = default_table_options;
    stand_in->privileges = PRIVILEGE_APPEND;
    *table = stand_in;
    return true;
}

static bool check_url_count(int64_t count, struct error *err)
{
    if (count > UPLOADS_MAX_URLS)
        return fail(err, ERR_INVALID_REQUEST, "one call signs at most %d uploads and parts in all",
                    UPLOADS_MAX_URLS);
    return true;
}

static bool open_id(const struct caller *caller, const struct table *table, const char *id,
                    struct upload *upload, struct error *err)
{
    return upload_open(caller->arena, &caller->secrets.seal, caller->principal->id, table->id, id,
                       upload, err);
}

static bool begin_parts(void *calls, size_t index, struct error *err)
{
    struct store_call *call = (struct store_call *)calls + index;

    return store_begin_parts(call->store, call->arena, call->upload.key, &call->upload.parts, err);
}

bool write_reserve_uploads(struct caller *caller, const struct table *table,
                           const struct store *store, struct upload_request request,
                           const char ***ids, struct error *err)
{
    int64_t expires_at = clock_now() + request.life;
    size_t count = (size_t)request.count;
    int32_t parts = (int32_t)request.parts;

    if (!access_require(caller, table, PRIVILEGE_APPEND, err))
        return false;
    if (!check_url_count(request.count * request.parts, err))
        return false;

    struct object_key *keys = ARENA_ARRAY(caller->arena, struct object_key, count);
    if (!keys_reserve(&caller->db, table->lineage.store_id, keys, count, parts, expires_at, err))
        return false;

    struct store_call *calls = store_calls_new(caller->arena, store, count);
    for (size_t i = 0; i < count; i++)
        calls[i].upload = (struct upload){
            .key = keys[i],
            .expires_at = expires_at,
            .schema_version = table->schema_version,
            .parts.count = parts,
        };
    if (!parallel_for(count, parts ? store_concurrency(store) : 1, begin_parts, calls, err))
        return false;

    *ids = ARENA_ARRAY(caller->arena, const char *, count);
    for (size_t i = 0; i < count; i++)
        (*ids)[i] = upload_id(caller->arena, &caller->secrets.seal, caller->principal->id,
                              table->id, calls[i].upload);
    return true;
}

static int32_t url_count(const struct upload *upload)
{
    return MAX(upload->parts.count, 1);
}

static bool sign(const struct caller *caller, struct url_terms terms, const struct upload *upload,
                 struct signed_upload *signed_upload, struct error *err)
{
    struct url_signer signer;

    if (!url_signer_for(caller, terms, router_locate(terms.store, upload->key), upload->expires_at,
                        &signer, err))
        return false;
    *signed_upload = (struct signed_upload){
        .urls = ARENA_ARRAY(caller->arena, const char *, (size_t)url_count(upload)),
        .parts = upload->parts.count,
        .headers = url_put_headers(&signer, upload->parts),
        .expires_at = signer.expires_at,
    };
    for (int i = 0; i < url_count(upload); i++) {
        struct buf url = {.arena = caller->arena};

        if (upload->parts.count)
            url_sign_part(&signer, upload->key, upload->parts, i + 1, &url);
        else
            url_sign(&signer, URL_PUT, upload->key, &url);
        signed_upload->urls[i] = buf_string(&url);
    }
    return url_signer_check(&signer, err);
}

bool write_sign_uploads(struct caller *caller, const struct table *table, struct url_terms terms,
                        const char **ids, size_t count, struct signed_upload **uploads,
                        struct error *err)
{
    struct object_key *keys = ARENA_ARRAY(caller->arena, struct object_key, count);
    int64_t urls = 0;
    size_t gone;

    if (!access_require(caller, table, PRIVILEGE_APPEND, err))
        return false;
    *uploads = ARENA_ARRAY(caller->arena, struct signed_upload, MIN(count, UPLOADS_MAX_URLS));
    for (size_t i = 0; i < count; i++) {
        struct upload upload;

        if (!open_id(caller, table, ids[i], &upload, err))
            return fail_within(err, "uploads[%zu]", i);
        keys[i] = upload.key;
        urls += url_count(&upload);
        if (!check_url_count(urls, err))
            return false;
        if (!sign(caller, terms, &upload, &(*uploads)[i], err))
            return false;
    }
    /* A committed upload gets no URL, which would write again once its file had been collected. */
    if (meta_check_pending(&caller->db, keys, count, &gone, err))
        return true;
    if (err->code == ERR_UPLOAD_GONE)
        return fail_within(err, "uploads[%zu]", gone);
    return false;
}

/* Once it is committed, a file is the table's, and only a plan says who may see it. */
static bool open_uncommitted(struct caller *caller, const struct table *table, const char *id,
                             struct upload *upload, struct error *err)
{
    size_t gone;

    if (!open_id(caller, table, id, upload, err) || !upload_check_readable(upload, err))
        return false;
    return meta_check_pending(&caller->db, &upload->key, 1, &gone, err);
}

static bool join_and_measure(struct store_call *call, struct error *err)
{
    const struct upload *upload = &call->upload;
    struct bytes tail;

    if (upload->parts.count && !store_join(call->store, upload->key, upload->parts, err))
        return false;
    return store_get_tail(call->store, call->arena, upload->key, 1, &tail, &call->size, err);
}

static bool find_size(void *calls, size_t index, struct error *err)
{
    if (join_and_measure((struct store_call *)calls + index, err))
        return true;
    if (err->code == ERR_NOT_FOUND)
        error_set(err, ERR_UPLOAD_INCOMPLETE, "nothing has been written to it");
    return fail_within(err, "uploads[%zu]", index);
}

bool write_reread_uploads(struct caller *caller, const struct table *table, struct url_terms terms,
                          const char **ids, size_t count, struct readable_uploads *readable,
                          struct error *err)
{
    struct url_signer signer;

    if (!access_require(caller, table, PRIVILEGE_SELECT | PRIVILEGE_APPEND, err))
        return false;
    if (!url_signer_for(caller, terms, table->lineage.store_id, INT64_MAX, &signer, err))
        return false;
    if (count > MAX_REREADS)
        return fail(err, ERR_INVALID_REQUEST, "one call reads at most %d uploads", MAX_REREADS);

    struct store_call *calls = store_calls_new(caller->arena, terms.store, count);
    for (size_t i = 0; i < count; i++)
        if (!open_uncommitted(caller, table, ids[i], &calls[i].upload, err) ||
            !upload_check_store(&calls[i].upload, terms.store, table, err))
            return fail_within(err, "uploads[%zu]", i);
    if (!parallel_for(count, store_concurrency(terms.store), find_size, calls, err))
        return false;

    readable->urls = ARENA_ARRAY(caller->arena, const char *, count);
    readable->sizes = ARENA_ARRAY(caller->arena, int64_t, count);
    readable->expires_at = signer.expires_at;
    for (size_t i = 0; i < count; i++) {
        readable->urls[i] =
            url_for_get(caller->arena, &signer, calls[i].upload.key, (struct bytes){0});
        readable->sizes[i] = calls[i].size;
    }
    return url_signer_check(&signer, err);
}

bool write_check_upload_url(const struct caller *caller, const char *token, struct error *err)
{
    struct url_grant grant;
    struct bytes splice;

    return url_open(caller->arena, &caller->secrets.seal, token, URL_PUT, &grant, &splice, err);
}

bool write_put_upload(const struct caller *caller, const struct store *store, const char *token,
                      struct bytes content, struct error *err)
{
    struct url_grant grant;
    struct bytes splice;

    if (!url_open(caller->arena, &caller->secrets.seal, token, URL_PUT, &grant, &splice, err))
        return false;
    if (content.size == 0) /* it would use the URL up */
        return fail(err, ERR_INVALID_REQUEST, "the PUT has no body");
    return store_put_part(store, grant.key, grant.part, content, err);
}
