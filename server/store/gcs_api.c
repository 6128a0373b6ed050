#include "store/gcs_api.h"

#include "base/json.h"
#include "base/text.h"
#include "store/bucket_call.h"
#include "store/sigv4.h"

void gcs_write_url(const struct bucket *bucket, const struct bucket_request *request,
                   struct buf *url)
{
    buf_texts(url, TEXTS(bucket->origin, bucket_path_of(bucket, url->arena, request)));
    if (request->query)
        buf_texts(url, TEXTS("?", request->query));
}

bool gcs_add_token(const struct bucket *bucket, struct bucket_head *head, struct error *err)
{
    struct credentials credentials;

    if (!credentials_get(bucket->credentials, head->url.arena, &credentials, err))
        return false;
    head->token = credentials.token;
    return true;
}

static bool authorize(const struct bucket *api, const struct bucket_request *request,
                      struct bucket_head *head, struct error *err)
{
    gcs_write_url(api, request, &head->url);
    return gcs_add_token(api, head, err);
}

/* Google's messages name the account and the project, so none is quoted. */
static bool check_reply(const struct bucket *api, struct bucket_request *request,
                        bool *is_transient, struct error *err)
{
    long status = request->reply.status;

    (void)api;
    if (status == 200)
        return true;
    if (status == 403)
        return fail(err, ERR_UNAVAILABLE, "Google answered 403: grant the daemon's account %s",
                    request->permission);
    *is_transient = status >= 500 || status == 408 || status == 429;
    return fail(err, ERR_UNAVAILABLE, "Google answered %ld", status);
}

void gcs_api_init(struct bucket *api, struct arena *arena, const char *origin,
                  struct credential_source *credentials)
{
    static const struct bucket_dialect dialect = {.authorize = authorize,
                                                  .check_reply = check_reply};

    *api = (struct bucket){.origin = origin, .objects_path = "/", .credentials = credentials};
    bucket_init(api, arena, &dialect);
}

static bool call(struct bucket *api, struct arena *arena, struct bucket_request *request,
                 json_t **reply, struct error *err)
{
    if (!bucket_call(api, arena, request, err))
        return false;
    return json_parse(arena, buf_bytes(&request->reply.body), reply, err) ||
           fail(err, ERR_UNAVAILABLE, "Google's reply is not JSON");
}

bool gcs_sign_blob(struct gcs_bucket *gcs, struct arena *arena, const char *account,
                   const char *text, struct bytes *signature, struct error *err)
{
    struct buf body = {.arena = arena};
    json_t *reply;

    buf_text(&body, "{\"payload\":\"");
    buf_base64(&body, bytes_of_text(text));
    buf_text(&body, "\"}");

    struct payload payload = payload_of_bytes(buf_bytes(&body));
    struct bucket_request request = {
        .method = "POST",
        .name = arena_printf(arena, "v1/projects/-/serviceAccounts/%s:signBlob",
                             sigv4_escape(arena, account, "@")),
        .header = "Content-Type: application/json",
        .payload = &payload,
        .permission = "iam.serviceAccounts.signBlob on itself, and enable the IAM Service Account "
                      "Credentials API",
        .timeout = TIMEOUT_SHORT};
    if (!call(&gcs->iam_api, arena, &request, &reply, err))
        return fail_within(err, "IAM cannot sign the store's URLs");
    if (!base64_decode(arena, json_text_of(reply, "signedBlob"), signature) || !signature->size)
        return fail(err, ERR_UNAVAILABLE, "IAM gave no signature for the store's URLs");
    return true;
}

bool gcs_check_not_soft_deleted(struct gcs_bucket *gcs, struct arena *arena, const char *name,
                                const char *longer_name, struct error *err)
{
    struct bucket_request request = {
        .method = "GET",
        .name = arena_printf(arena, "storage/v1/b/%s/o", gcs->name),
        .query = arena_printf(arena, "fields=items%%2Fname&%s&softDeleted=true",
                              bucket_prefix_query(&gcs->bucket, arena, name)),
        .permission = "storage.objects.list"};
    json_t *reply, *item;
    size_t index;

    if (gcs->hmac_id)
        return true;
    if (!call(&gcs->json_api, arena, &request, &reply, err))
        return request.reply.status == 400; /* the bucket has no soft delete */
    json_array_foreach (json_object_get(reply, "items"), index, item) {
        const char *found = json_text_of(item, "name");

        found += strnlen(found, strlen(gcs->bucket.prefix));
        if (text_is(found, name) || text_is(found, longer_name))
            return fail(
                err, ERR_UNAVAILABLE,
                "the bucket's soft delete keeps the object's data until its retention ends");
    }
    return true;
}

/* Soft delete comes first, since it also keeps the old generations that the daemon deletes. */
static enum store_retention retention_of(const json_t *bucket)
{
    const char *seconds =
        json_text_of(json_object_get(bucket, "softDeletePolicy"), "retentionDurationSeconds");

    if (*seconds && !text_is(seconds, "0"))
        return RETENTION_SOFT_DELETE;
    if (json_is_true(json_object_get(json_object_get(bucket, "versioning"), "enabled")))
        return RETENTION_VERSIONS;
    return RETENTION_NONE;
}

bool gcs_read_retention(const struct store *store, enum store_retention *retention,
                        struct error *err)
{
    struct gcs_bucket *gcs = gcs_bucket_of(store);
    json_t *reply;

    *retention = RETENTION_UNKNOWN;
    if (gcs->hmac_id)
        return true;

    struct arena *arena = arena_new();
    struct bucket_request request = {.method = "GET",
                                     .name = arena_printf(arena, "storage/v1/b/%s", gcs->name),
                                     .query = "fields=softDeletePolicy%2Cversioning",
                                     .permission = "storage.buckets.get"};
    if (call(&gcs->json_api, arena, &request, &reply, err))
        *retention = retention_of(reply);
    arena_free(arena);
    return request.reply.status != 0;
}
