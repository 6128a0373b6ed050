#include "api/handlers.h"

#include "objects/upload.h"

enum { MAX_URLS = STORE_MAX_PARTS };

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
    int64_t count = 1, parts = 0, expires_at = clock_now() + LOOSE_LIFE;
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
    if (!keys_reserve(&req->caller.db, keys, (size_t)count, err))
        return false;
    for (int64_t i = 0; i < count; i++)
        ids[i] =
            upload_id(req->arena, &req->caller.secrets.seal, req->caller.principal->id, table->id,
                      (struct upload){keys[i], expires_at, table->schema->version, (int32_t)parts});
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
                          struct object_key key, int part)
{
    struct buf url = {.arena = arena};

    url_sign(signer, URL_PUT, key, part, &url);
    return json_string(buf_string(&url));
}

static json_t *render_urls(const struct request *req, struct upload upload)
{
    struct url_signer signer = request_signer(req);

    signer.expires_at = MIN(signer.expires_at, upload.expires_at);

    json_t *json = json_pack("{s:{s:s}, s:o}", "headers", "If-None-Match", "*", "expires_at",
                             render_time(req, signer.expires_at));
    if (upload.parts == 0) {
        json_object_set_new(json, "url", render_url(req->arena, &signer, upload.key, 0));
        return json;
    }

    json_t *parts = json_array();
    for (int part = 1; part <= upload.parts; part++)
        json_array_append_new(parts, json_pack("{s:i, s:o}", "number", part, "url",
                                               render_url(req->arena, &signer, upload.key, part)));
    json_object_set_new(json, "parts", parts);
    return json;
}

/* A replay gets the same ids with fresh URLs, and only if the caller may still append. */
bool api_add_upload_urls(struct request *req, struct error *err)
{
    const struct table *table;
    struct upload upload;
    int64_t urls = 0;
    json_t *item;
    size_t i;

    if (!request_table(req, PRIVILEGE_APPEND, &table, err))
        return false;
    json_array_foreach (json_object_get(req->reply, "uploads"), i, item) {
        if (!upload_open(req->arena, &req->caller.secrets.seal, req->caller.principal->id,
                         table->id, json_string_value(json_object_get(item, "id")), &upload, err))
            return fail_within(err, "uploads[%zu]", i);
        if (upload.expires_at < clock_now())
            return fail(err, ERR_UPLOAD_GONE, "uploads[%zu]: the upload has expired", i);
        urls += MAX(upload.parts, 1);
        if (!check_url_count(urls, err))
            return false;
        json_object_update_new(item, render_urls(req, upload));
    }
    return true;
}
