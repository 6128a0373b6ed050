/* Versions, commits and tags. */
#include "api/handlers.h"

#include <string.h>

#include "api/paging.h"
#include "read/history.h"

bool api_get_version(struct request *req, struct error *err)
{
    int64_t version;

    if (!read_latest_version(&req->caller, &version, err))
        return false;
    return reply_json(req, json_pack("{s:I}", "version", (json_int_t)version));
}

static json_t *render_commit(const struct request *req, const struct commit_record *commit,
                             bool has_details)
{
    json_t *json =
        json_pack("{s:I, s:o, s:s}", "version", (json_int_t)commit->version, "committed_at",
                  render_time(req, commit->time), "operation", commit->operation);

    if (has_details)
        json_object_update_new(
            json,
            json_pack("{s:s*, s:I, s:I, s:I, s:s*, s:o*}", "author", commit->author, "files",
                      (json_int_t)commit->files, "rows", (json_int_t)commit->rows, "rows_deleted",
                      (json_int_t)commit->rows_deleted, "message", commit->message, "labels",
                      commit->labels ? json_loads(commit->labels, 0, NULL) : NULL));
    return json;
}

static struct history_filter filter_of(const struct request *req)
{
    const char *author = request_param(req, "author"), *label = request_param(req, "label");
    const char *equals = label ? strchr(label, '=') : NULL;

    return (struct history_filter){
        .author_key = author ? text_fold(req->arena, author) : NULL,
        .message_part = request_param(req, "message"),
        .operation = request_param(req, "operation"),
        .label = equals ? arena_copy(req->arena, label, (size_t)(equals - label)) : label,
        .label_value = equals ? equals + 1 : NULL,
    };
}

bool api_get_history(struct request *req, struct error *err)
{
    struct history_filter filter = filter_of(req);
    const struct table *table;
    struct commit_list list;
    struct page page;

    if (!request_table(req, PRIVILEGE_SELECT, &table, err))
        return false;
    if (!request_page(req, &page, err))
        return false;
    if (!read_history(&req->caller, table, &filter, &page, &list, err))
        return false;

    json_t *items = json_array();
    for (size_t i = 0; i < page.count; i++)
        json_array_append_new(items, render_commit(req, &list.commits[i], list.has_details));
    return reply_page(req, "commits", items, &page);
}

bool api_list_tags(struct request *req, struct error *err)
{
    const struct table *table;
    struct page page;
    struct tag *tags;

    if (!request_table(req, PRIVILEGE_SELECT, &table, err))
        return false;
    if (!request_page(req, &page, err))
        return false;
    if (!read_tags(&req->caller, table, &page, &tags, err))
        return false;

    json_t *items = json_array();
    for (size_t i = 0; i < page.count; i++)
        json_array_append_new(items, json_pack("{s:s, s:I, s:o}", "name", tags[i].name, "version",
                                               (json_int_t)tags[i].version, "created_at",
                                               render_time(req, tags[i].created_at)));
    return reply_page(req, "tags", items, &page);
}
