#include "api/handlers.h"

#include "base/parallel.h"
#include "metadata/objects.h"
#include "objects/upload.h"

enum { MAX_URLS = STORE_MAX_PARTS, MAX_READS = 100 };

static bool reply_ids(struct request *req, const char **ids)
{
    json_t *uploads = json_array();

    for (; *ids; ids++)
        json_array_append_new(uploads, json_pack("{s:s}", "id", *ids));
    return reply_json(req, json_pack("{s:o}", "uploads", uploads));
}

static bool check_url_count(int64_t count, struct error *err)
{
    return count <= MAX_URLS ||
           fail(err, ERR_INVALID_REQUEST, "one call signs at most %d uploads and parts in all",
                MAX_URLS);
}

/* One of the uploads of a request, whose calls to the store are made side by side. */
struct slot {
    const struct store *store;
    struct upload upload;
    struct arena *arena; /* its own, as it may go to another thread */
    int64_t size;
};

static struct slot *slots_new(struct request *req, size_t count)
{
    struct slot *slots = ARENA_ARRAY(req->arena, struct slot, count);

    for (size_t i = 0; i < count; i++)
        slots[i] = (struct slot){req->services->store, .arena = arena_child(req->arena)};
    return slots;
}

static bool begin_parts(void *slots, size_t index, struct error *err)
{
    struct slot *slot = (struct slot *)slots + index;

    return store_begin_parts(slot->store, slot->arena, slot->upload.key, &slot->upload.parts, err);
}

bool api_create_uploads(struct request *req, struct error *err)
{
    int64_t count = 1, parts = 0, expires_at = clock_now() + req->services->upload_life;
    const struct table *table;

    if (!request_table(req, PRIVILEGE_APPEND, &table, err) ||
        !request_read(req,
                      MEMBERS({"count", .integer = &count, .min = 1, .max = MAX_URLS},
                              {"parts", .integer = &parts, .min = 1, .max = STORE_MAX_PARTS}),
                      err) ||
        !check_url_count(count * parts, err))
        return false;

    struct object_key *keys = ARENA_ARRAY(req->arena, struct object_key, (size_t)count);
    const char **ids = ARENA_ARRAY(req->arena, const char *, (size_t)count + 1);
    if (!keys_reserve(&req->caller.db, keys, (size_t)count, (int32_t)parts, expires_at, err))
        return false;

    struct slot *slots = slots_new(req, (size_t)count);
    size_t width = parts ? store_concurrency(req->services->store) : 1;
    for (int64_t i = 0; i < count; i++)
        slots[i].upload =
            (struct upload){keys[i], expires_at, table->schema->version, {(int32_t)parts}};
    if (!parallel_for((size_t)count, width, begin_parts, slots, err))
        return false;
    for (int64_t i = 0; i < count; i++)
        ids[i] = upload_id(req->arena, &req->caller.secrets.seal, req->caller.principal->id,
                           table->id, slots[i].upload);
    return reply_ids(req, ids);
}

bool api_sign_uploads(struct request *req, struct error *err)
{
    const char **ids;
    json_t *uploads;

    return request_read(req, MEMBERS({"uploads", .array = &uploads, .required = true}), err) &&
           json_read_strings(req->arena, uploads, "uploads", &ids, err) && reply_ids(req, ids);
}

static json_t *render_url(struct arena *arena, const struct url_signer *signer,
                          const struct upload *upload, int part)
{
    struct buf url = {.arena = arena};

    if (part)
        url_sign_part(signer, upload->key, upload->parts, part, &url);
    else
        url_sign(signer, URL_PUT, upload->key, &url);
    return json_string(buf_string(&url));
}

static bool add_urls(const struct request *req, const struct upload *upload, json_t *json,
                     struct error *err)
{
    struct url_signer signer;

    if (!request_signer(req, upload->expires_at, &signer, err))
        return false;
    json_object_set_new(
        json, "headers",
        json_pack("{s:s*}", "If-None-Match", url_writes_once(&signer, upload->parts) ? "*" : NULL));
    json_object_set_new(json, "expires_at", render_time(req, signer.expires_at));
    if (upload->parts.count == 0) {
        json_object_set_new(json, "url", render_url(req->arena, &signer, upload, 0));
        return true;
    }

    json_t *parts = json_array();
    for (int part = 1; part <= upload->parts.count; part++)
        json_array_append_new(parts, json_pack("{s:i, s:o}", "number", part, "url",
                                               render_url(req->arena, &signer, upload, part)));
    json_object_set_new(json, "parts", parts);
    return true;
}

/*
 * A replay gets the same ids with fresh URLs, and only if the caller may still append. A committed
 * upload gets none: once its file had been collected, the URL would write again.
 */
bool api_add_upload_urls(struct request *req, struct error *err)
{
    const json_t *items = json_object_get(req->reply, "uploads");
    struct object_key *keys = ARENA_ARRAY(req->arena, struct object_key, json_array_size(items));
    const struct table *table;
    struct upload upload;
    int64_t urls = 0;
    json_t *item;
    size_t i;

    if (!request_table(req, PRIVILEGE_APPEND, &table, err))
        return false;
    json_array_foreach (items, i, item) {
        if (!upload_open(req->arena, &req->caller.secrets.seal, req->caller.principal->id,
                         table->id, json_string_value(json_object_get(item, "id")), &upload, err))
            return fail_within(err, "uploads[%zu]", i);
        keys[i] = upload.key;
        urls += MAX(upload.parts.count, 1);
        if (!check_url_count(urls, err) || !add_urls(req, &upload, item, err))
            return false;
    }
    return meta_check_pending(&req->caller.db, keys, json_array_size(items), &i, err) ||
           (err->code == ERR_UPLOAD_GONE && fail_within(err, "uploads[%zu]", i));
}

/* Once it is committed, a file is the table's, and only a plan says who may see it. */
static bool open_uncommitted(struct request *req, const struct table *table, const char *id,
                             struct upload *upload, struct error *err)
{
    size_t gone;

    return upload_open(req->arena, &req->caller.secrets.seal, req->caller.principal->id, table->id,
                       id, upload, err) &&
           meta_check_pending(&req->caller.db, &upload->key, 1, &gone, err);
}

static bool find_size(void *slots, size_t index, struct error *err)
{
    struct slot *slot = (struct slot *)slots + index;
    const struct upload *upload = &slot->upload;
    struct bytes tail;

    if ((!upload->parts.count || store_join(slot->store, upload->key, upload->parts, err)) &&
        store_get_tail(slot->store, slot->arena, upload->key, 1, &tail, &slot->size, err))
        return true;
    if (err->code == ERR_NOT_FOUND)
        error_set(err, ERR_UPLOAD_INCOMPLETE, "nothing has been written to it");
    return fail_within(err, "uploads[%zu]", index);
}

bool api_read_uploads(struct request *req, struct error *err)
{
    json_t *uploads, *files = json_keep(req->arena, json_array());
    struct url_signer signer;
    const struct table *table;
    const char **ids;

    if (!request_table(req, PRIVILEGE_SELECT | PRIVILEGE_APPEND, &table, err) ||
        !request_read(req, MEMBERS({"uploads", .array = &uploads, .required = true}), err) ||
        !json_read_strings(req->arena, uploads, "uploads", &ids, err) ||
        !request_signer(req, INT64_MAX, &signer, err))
        return false;
    if (json_array_size(uploads) > MAX_READS)
        return fail(err, ERR_INVALID_REQUEST, "one call reads at most %d uploads", MAX_READS);

    size_t count = json_array_size(uploads);
    struct slot *slots = slots_new(req, count);
    for (size_t i = 0; i < count; i++)
        if (!open_uncommitted(req, table, ids[i], &slots[i].upload, err))
            return fail_within(err, "uploads[%zu]", i);
    if (!parallel_for(count, store_concurrency(req->services->store), find_size, slots, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        struct buf url = {.arena = req->arena};

        url_sign(&signer, URL_GET, slots[i].upload.key, &url);
        json_array_append_new(files, json_pack("{s:s, s:I}", "url", buf_string(&url), "size",
                                               (json_int_t)slots[i].size));
    }
    return reply_json(req, json_pack("{s:O, s:o}", "files", files, "expires_at",
                                     render_time(req, signer.expires_at)));
}
