#include "api/handlers.h"

#include <ctype.h>
#include <string.h>

static bool add_version(struct request *req, struct error *err)
{
    int64_t version;

    if (!draft_result(req->state, &version, err))
        return false;
    json_object_set_new(req->reply, "version", json_integer(version));
    return true;
}

static bool submit(struct request *req, struct error *err)
{
    return draft_submit(req->state, &req->key, req->reply, err) &&
           request_then(req, add_version, req->state);
}

/* `path` leads up to the array in errors, like "operations[2].". */
static bool add_uploads(struct request *req, struct draft *draft, const struct table *table,
                        const json_t *uploads, const char *path, struct error *err)
{
    const char *field = arena_printf(req->arena, "%suploads", path), **ids;

    if (json_array_size(uploads) == 0)
        return fail(err, ERR_INVALID_REQUEST, "\"%s\" cannot be empty", field);
    if (!json_read_strings(req->arena, uploads, field, &ids, err))
        return false;
    for (size_t i = 0; ids[i]; i++)
        if (!draft_add_upload(draft, table, ids[i], arena_printf(req->arena, "%s[%zu]", field, i),
                              err))
            return false;
    return true;
}

/* By the bytes, since curl calls every body a form. */
static bool looks_like_json(struct bytes body)
{
    if (bytes_start_with(body, "\xef\xbb\xbf") || bytes_start_with(body, "\xff\xfe") ||
        bytes_start_with(body, "\xfe\xff"))
        return true;
    while (body.size && isspace(body.data[0]))
        body = bytes_skip(body, 1);
    return bytes_start_with(body, "{");
}

static bool draft_append(struct request *req, struct draft *draft, struct error *err)
{
    struct bytes body = exchange_body(req->exchange);
    const struct table *table;
    struct table_name name;
    json_t *uploads;
    bool create;

    if (!request_table_name(req, &name, err) || !request_flag(req, "create", &create, err))
        return false;
    if (!access_open_table(&req->caller, &name, PRIVILEGE_APPEND, &table, err))
        return create && err->code == ERR_NOT_FOUND &&
               draft_add_first_body(draft, &name, body, err);
    if (!looks_like_json(body))
        return draft_add_body(draft, table, body, err);
    return request_read(req, MEMBERS({"uploads", .array = &uploads, .required = true}), err) &&
           add_uploads(req, draft, table, uploads, "", err);
}

/* The reply is made first, since an idempotency key stores it. The version is filled in later. */
bool api_append(struct request *req, struct error *err)
{
    struct draft *draft = draft_new(&req->services->writer, &req->caller, &req->latch);

    return draft_append(req, draft, err) &&
           reply_json(
               req, json_pack("{s:i, s:I}", "version", 0, "rows", (json_int_t)draft_rows(draft))) &&
           request_then(req, submit, draft);
}

static bool read_operation(struct request *req, json_t *operation, const struct table **table,
                           json_t **uploads, struct error *err)
{
    const char *op = json_string_value(json_object_get(operation, "op")), *text;
    struct table_name name;

    if (op && strcmp(op, "append") != 0)
        return fail(err, ERR_INVALID_REQUEST, "unknown op \"%.60s\" (known: append)", op);
    return json_read(operation,
                     MEMBERS({"op", .string = &op, .required = true},
                             {"table", .string = &text, .required = true},
                             {"uploads", .array = uploads, .required = true}),
                     err) &&
           table_name_parse(req->arena, text, &name, err) &&
           access_open_table(&req->caller, &name, PRIVILEGE_APPEND, table, err);
}

bool api_commit(struct request *req, struct error *err)
{
    struct draft *draft = draft_new(&req->services->writer, &req->caller, &req->latch);
    json_t *operations, *operation, *uploads;
    const struct table *table;
    size_t i;

    if (!request_read(req, MEMBERS({"operations", .array = &operations, .required = true}), err))
        return false;
    if (json_array_size(operations) == 0)
        return fail(err, ERR_INVALID_REQUEST, "\"operations\" cannot be empty");
    json_array_foreach (operations, i, operation) {
        if (!read_operation(req, operation, &table, &uploads, err))
            return fail_within(err, "operations[%zu]", i);
        if (!add_uploads(req, draft, table, uploads,
                         arena_printf(req->arena, "operations[%zu].", i), err))
            return false;
    }
    return reply_json(req, json_object()) && request_then(req, submit, draft);
}

bool api_get_version(struct request *req, struct error *err)
{
    int64_t version;

    return history_latest_version(&req->caller.db, &version, err) &&
           reply_json(req, json_pack("{s:I}", "version", (json_int_t)version));
}

/* Who added how much would tell a restricted reader about rows that it may not see. */
static json_t *render_commit(const struct request *req, const struct commit_record *commit,
                             bool restricted)
{
    json_t *json =
        json_pack("{s:I, s:o, s:s}", "version", (json_int_t)commit->version, "committed_at",
                  render_time(req, commit->time), "operation", commit->operation);

    if (!restricted)
        json_object_update_new(json, json_pack("{s:s, s:I, s:I}", "author", commit->author, "files",
                                               (json_int_t)commit->files, "rows",
                                               (json_int_t)commit->rows));
    return json;
}

bool api_get_history(struct request *req, struct error *err)
{
    struct commit_record *commits;
    const struct table *table;
    struct page page;

    if (!request_table(req, PRIVILEGE_SELECT, &table, err) || !request_page(req, &page, err) ||
        !history_list(&req->caller.db, table->id, &page, &commits, err) ||
        !access_confirm(&req->caller, table, err))
        return false;

    json_t *items = json_array();
    for (size_t i = 0; i < page.count; i++)
        json_array_append_new(items, render_commit(req, &commits[i], table->restricted));
    return reply_page(req, "commits", items, &page);
}
