/* What presigned URLs lead to. The URL is the only credential. */
#include "api/handlers.h"

#include <inttypes.h>

#include "http/range.h"

static bool open_url(struct request *req, enum url_method method, struct url_grant *grant,
                     struct error *err)
{
    return url_open(req->arena, &req->caller.secrets.seal, request_param(req, "token"), method,
                    grant, err);
}

/* Objects never change, so any tag that is one object's alone will do. */
static const char *entity_tag(struct arena *arena, struct object_key key)
{
    struct digest digest = digest_of(BYTES_OF(key));
    struct buf hex = {.arena = arena};

    buf_hex(&hex, (struct bytes){digest.bytes, sizeof(key)});
    return arena_printf(arena, "\"%s\"", buf_string(&hex));
}

bool api_get_file(struct request *req, struct error *err)
{
    struct exchange *exchange = req->exchange;
    int64_t total, offset, size;
    struct url_grant grant;

    if (!open_url(req, URL_GET, &grant, err) ||
        !store_get(req->services->store, req->arena, grant.key, &exchange->reply_file.fd, &total,
                   err))
        return false;

    enum range_answer range = http_range(exchange_header(exchange, "Range"), total, &offset, &size);
    if (range == RANGE_UNSATISFIABLE) {
        exchange_add_header(exchange, "Content-Range",
                            arena_printf(req->arena, "bytes */%" PRId64, total));
        return fail(err, ERR_BAD_RANGE, "the file has only %" PRId64 " bytes", total);
    }
    if (range == RANGE_PART)
        exchange_add_header(exchange, "Content-Range",
                            arena_printf(req->arena, "bytes %" PRId64 "-%" PRId64 "/%" PRId64,
                                         offset, offset + size - 1, total));
    exchange_add_header(exchange, "Accept-Ranges", "bytes");
    exchange_add_header(exchange, "ETag", entity_tag(req->arena, grant.key));
    exchange_reply(exchange, range == RANGE_PART ? HTTP_STATUS_PARTIAL_CONTENT : HTTP_STATUS_OK,
                   "application/vnd.apache.parquet", (struct bytes){0});
    exchange->reply_file.offset = offset;
    exchange->reply_file.size = size;
    return true;
}

bool api_check_put_url(struct request *req, struct error *err)
{
    struct url_grant grant;

    return open_url(req, URL_PUT, &grant, err);
}

bool api_put_file(struct request *req, struct error *err)
{
    struct bytes body = exchange_body(req->exchange);
    struct url_grant grant;

    if (!open_url(req, URL_PUT, &grant, err))
        return false;
    if (body.size == 0) /* it would use the URL up */
        return fail(err, ERR_INVALID_REQUEST, "the PUT has no body");
    return store_put_part(req->services->store, grant.key, grant.part, body, err) &&
           reply_json(req, json_object());
}
