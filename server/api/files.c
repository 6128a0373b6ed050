/* What presigned URLs lead to. The URL is the only credential. */
#include "api/handlers.h"

#include <inttypes.h>

#include "http/range.h"
#include "write/uploads.h"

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
    struct served_file file;
    int64_t offset, size;

    if (!read_signed_file(&req->caller, req->services->store, request_param(req, "token"), &file,
                          err))
        return false;

    enum range_answer range =
        http_range(exchange_header(exchange, "Range"), file.size, &offset, &size);
    if (range == RANGE_UNSATISFIABLE) {
        exchange_add_header(exchange, "Content-Range",
                            arena_printf(req->arena, "bytes */%" PRId64, file.size));
        return fail(err, ERR_BAD_RANGE, "the file has only %" PRId64 " bytes", file.size);
    }
    if (range == RANGE_PART)
        exchange_add_header(exchange, "Content-Range",
                            arena_printf(req->arena, "bytes %" PRId64 "-%" PRId64 "/%" PRId64,
                                         offset, offset + size - 1, file.size));
    exchange_add_header(exchange, "Accept-Ranges", "bytes");
    exchange_add_header(exchange, "ETag", entity_tag(req->arena, file.key));
    exchange_reply(exchange, range == RANGE_PART ? HTTP_STATUS_PARTIAL_CONTENT : HTTP_STATUS_OK,
                   "application/vnd.apache.parquet", (struct bytes){0});
    exchange->reply_file.fd = file.fd;
    exchange->reply_file.offset = offset;
    exchange->reply_file.size = size;
    return true;
}

bool api_check_put_url(struct request *req, struct error *err)
{
    return write_check_upload_url(&req->caller, request_param(req, "token"), err);
}

bool api_put_file(struct request *req, struct error *err)
{
    if (!write_put_upload(&req->caller, req->services->store, request_param(req, "token"),
                          exchange_body(req->exchange), err))
        return false;
    return reply_json(req, json_object());
}
