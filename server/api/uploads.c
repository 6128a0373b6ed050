#include "api/handlers.h"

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
    for (int64_t i = 0; i < count; i++) {
        struct upload upload = {keys[i], expires_at, table->schema->version, {(int32_t)parts}};

        if (!store_begin_parts(req->services->store, req->arena, keys[i], &upload.parts, err))
            return false;
        ids[i] = upload_id(req->arena, &req->caller.secrets.seal, req->caller.principal->id,
                           table->id, upload);
    }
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
    return keys_are_loose(&req->caller.db, keys, json_array_size(items), &i, err) ||
           (err->code == ERR_UPLOAD_GONE && fail_within(err, "uploads[%zu]", i));
}

/* Once it is committed, a file is the table's, and only a plan says who may see it. */
static bool open_written(struct request *req, const struct table *table, const char *id,
                         struct upload *upload, int64_t *size, struct error *err)
{
    const struct store *store = req->services->store;
    struct bytes tail;
    size_t gone;

    if (!upload_open(req->arena, &req->caller.secrets.seal, req->caller.principal->id, table->id,
                     id, upload, err) ||
        !keys_are_loose(&req->caller.db, &upload->key, 1, &gone, err))
        return false;
    if ((!upload->parts.count || store_join(store, upload->key, upload->parts, err)) &&
        store_get_tail(store, req->arena, upload->key, 1, &tail, size, err))
        return true;
    return err->code == ERR_NOT_FOUND &&
           fail(err, ERR_UPLOAD_INCOMPLETE, "nothing has been written to it");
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
    for (size_t i = 0; ids[i]; i++) {
        struct buf url = {.arena = req->arena};
        struct upload upload;
        int64_t size;

        if (!open_written(req, table, ids[i], &upload, &size, err))
            return fail_within(err, "uploads[%zu]", i);
        url_sign(&signer, URL_GET, upload.key, &url);
        json_array_append_new(
            files, json_pack("{s:s, s:I}", "url", buf_string(&url), "size", (json_int_t)size));
    }
    return reply_json(req, json_pack("{s:O, s:o}", "files", files, "expires_at",
                                     render_time(req, signer.expires_at)));
}
