/* POST T/append: the shapes that rows come in, and the way through the group committer. */
#include "api/handlers.h"

#include <ctype.h>
#include <string.h>

#include "access/masks.h"
#include "base/metrics.h"
#include "commit/append.h"

static bool add_version(struct request *req, struct error *err)
{
    const struct draft *draft = req->state;

    if (!draft_result(draft, err))
        return false;
    counter_add(COUNTER_COMMITS, 1);
    json_object_set_new(req->reply, "version", json_integer(draft->commit.version));
    return true;
}

/* The reply has been made, since an idempotency key stores it. The version is filled in later. */
bool api_submit_draft(struct request *req, struct error *err)
{
    struct draft *draft = req->state;

    draft->commit.key = req->key;
    draft->commit.reply = req->reply;
    return draft_submit(draft, err) && request_then(req, add_version, draft);
}

static bool is_ndjson(const struct request *req)
{
    const char *type = exchange_header(req->exchange, "Content-Type");

    return type && (strcasestr(type, "ndjson") || strcasestr(type, "jsonl"));
}

/* No lines of NDJSON, unless it was meant for a file: one that is named so, or is to make a table.
 */
static bool is_empty_batch(const struct request *req, struct bytes body)
{
    const char *type = exchange_header(req->exchange, "Content-Type");

    return body.size == 0 && !request_param(req, "create") &&
           !(type && (strcasestr(type, "parquet") || strcasestr(type, "octet-stream")));
}

/* By the bytes, since curl calls every body a form. */
static bool looks_like_json(struct bytes body)
{
    if (bytes_start_with(body, JSON_BYTE_ORDER_MARK) || bytes_start_with(body, "\xff\xfe") ||
        bytes_start_with(body, "\xfe\xff"))
        return true;
    while (body.size && isspace(body.data[0]))
        body = bytes_skip(body, 1);
    return bytes_start_with(body, "{") || bytes_start_with(body, "[");
}

/* One object is a row, unless it has "rows" or "uploads" that could not be a row's column. */
static bool is_envelope(const json_t *object, const struct column *schema)
{
    const char *const names[] = {"rows", "uploads"};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const json_t *member = json_object_get(object, names[i]);

        if (json_is_array(member) || (member && !column_child(schema, names[i])))
            return true;
    }
    return json_object_size(object) == 0;
}

/* Leaves any envelope's members, or an array of rows, in `members`. */
static bool read_json(struct request *req, const struct table *table, json_t *members,
                      struct json_rows *rows, struct error *err)
{
    const struct exact_body *body;
    const struct schema *shown;

    if (!request_exact_body(req, &body, err) ||
        !masks_apply(&req->caller, table, table->schema, &shown, err))
        return false;

    json_t *only = body->after_first.rest.size || is_ndjson(req) ? NULL : body->first;
    if (!body->first)
        json_object_set_new(members, "rows", json_array());
    else if (json_is_array(only))
        json_object_set(members, "rows", only);
    else if (json_is_object(only) && is_envelope(only, shown->root))
        json_object_update(members, only);
    else
        rows->lines = &body->all;
    return true;
}

static void copy_param(const struct request *req, const char *name, json_t *object, const char *key)
{
    const char *text = request_param(req, name);

    if (text)
        json_object_set_new(object, key, json_string(text));
}

/* Parquet and NDJSON have no envelope, so the query can say what one would. */
static bool read_query(struct request *req, json_t *members, struct error *err)
{
    const char *text = request_param(req, "labels");
    json_t *stream = json_keep(req->arena, json_object()), *labels;

    copy_param(req, "message", members, "message");
    copy_param(req, "schema_version", members, "schema_version");
    copy_param(req, "stream", stream, "id");
    copy_param(req, "from", stream, "from");
    copy_param(req, "to", stream, "to");
    if (json_object_size(stream))
        json_object_set(members, "stream", stream);
    if (text && !json_parse(req->arena, bytes_of_text(text), &labels, err))
        return fail_within(err, "labels");
    if (text)
        json_object_set(members, "labels", labels);
    return true;
}

static bool read_members(struct draft *draft, json_t *members, struct append *append,
                         struct error *err)
{
    const char *message = NULL;
    json_t *labels = NULL;

    return json_read(members,
                     MEMBERS(APPEND_MEMBERS(*append), {"message", .string = &message},
                             {"labels", .object = &labels}),
                     err) &&
           commit_annotate(&draft->commit, draft->caller->arena, message, labels, err);
}

static bool draft_append(struct request *req, struct draft *draft, struct error *err)
{
    json_t *members = json_keep(req->arena, json_object());
    struct bytes body = exchange_body(req->exchange);
    bool create, is_json = is_ndjson(req) || is_empty_batch(req, body) || looks_like_json(body);
    struct append append = {.parquet = is_json ? (struct bytes){0} : body};
    const struct table *table;
    struct table_name name;

    if (!request_table_name(req, &name, err) || !request_flag(req, "create", &create, err) ||
        (req->param_count > 1 && !read_query(req, members, err)))
        return false;
    if (access_open_table(&req->caller, &name, PRIVILEGE_APPEND, &table, err))
        return (!is_json || read_json(req, table, members, &append.rows, err)) &&
               read_members(draft, members, &append, err) && append_add(draft, table, &append, err);
    if (!create || err->code != ERR_NOT_FOUND)
        return false;
    if (is_json)
        return fail(err, ERR_INVALID_REQUEST,
                    "JSON has no types to make a table from; send Parquet, or POST /v1/tables");
    return read_members(draft, members, &append, err) &&
           draft_add_first_body(draft, &name, body, &table, err) &&
           append_move_stream(draft, table, append.stream, err);
}

bool api_append(struct request *req, struct error *err)
{
    struct draft *draft = draft_new(&req->services->writer, &req->caller, &req->latch);

    return draft_append(req, draft, err) &&
           reply_json(req,
                      json_pack("{s:i, s:I}", "version", 0, "rows", (json_int_t)draft->rows)) &&
           request_then(req, api_submit_draft, draft);
}

bool api_get_stream(struct request *req, struct error *err)
{
    const char *id = request_param(req, "stream");
    const struct table *table;
    struct stream_state stream;

    return request_table(req, PRIVILEGE_APPEND, &table, err) &&
           stream_find(&req->caller, table, id, &stream, err) &&
           reply_json(req, json_pack("{s:s, s:o, s:o}", "id", id, "position",
                                     stream.version ? json_integer(stream.position) : json_null(),
                                     "version",
                                     stream.version ? json_integer(stream.version) : json_null()));
}
