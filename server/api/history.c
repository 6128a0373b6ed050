#include "api/handlers.h"

#include <string.h>

#include "metadata/tags.h"

bool api_get_version(struct request *req, struct error *err)
{
    int64_t version;

    return meta_latest_version(&req->caller.db, &version, err) &&
           reply_json(req, json_pack("{s:I}", "version", (json_int_t)version));
}

/* Who changed how much, and why, would tell a restricted reader about rows that it may not see. */
static json_t *render_commit(const struct request *req, const struct commit_record *commit,
                             bool restricted)
{
    json_t *json =
        json_pack("{s:I, s:o, s:s}", "version", (json_int_t)commit->version, "committed_at",
                  render_time(req, commit->time), "operation", commit->operation);

    if (!restricted)
        json_object_update_new(
            json,
            json_pack("{s:s*, s:I, s:I, s:I, s:s*, s:o*}", "author", commit->author, "files",
                      (json_int_t)commit->files, "rows", (json_int_t)commit->rows, "rows_deleted",
                      (json_int_t)commit->rows_deleted, "message", commit->message, "labels",
                      commit->labels ? json_loads(commit->labels, 0, NULL) : NULL));
    return json;
}

static bool read_filter(const struct request *req, const struct table *table,
                        struct history_filter *filter, struct error *err)
{
    const char *author = request_param(req, "author"), *label = request_param(req, "label");
    const char *equals = label ? strchr(label, '=') : NULL;

    *filter = (struct history_filter){
        .author_key = author ? text_fold(req->arena, author) : NULL,
        .message_part = request_param(req, "message"),
        .operation = request_param(req, "operation"),
        .label = equals ? arena_copy(req->arena, label, (size_t)(equals - label)) : label,
        .label_value = equals ? equals + 1 : NULL,
    };
    return !table->restricted || (!author && !label && !filter->message_part) ||
           fail(err, ERR_FORBIDDEN,
                "under policies or masks, authors, messages and labels take bypass_policies");
}

bool api_get_history(struct request *req, struct error *err)
{
    struct history_filter filter;
    struct commit_record *commits;
    const struct table *table;
    struct page page;

    if (!request_table(req, PRIVILEGE_SELECT, &table, err) || !request_page(req, &page, err) ||
        !read_filter(req, table, &filter, err) ||
        !meta_list_commits(&req->caller.db, req->arena, table->lineage, &filter, &page, &commits,
                           err) ||
        !access_confirm(&req->caller, table, err))
        return false;

    json_t *items = json_array();
    for (size_t i = 0; i < page.count; i++)
        json_array_append_new(items, render_commit(req, &commits[i], table->restricted));
    return reply_page(req, "commits", items, &page);
}

bool api_list_tags(struct request *req, struct error *err)
{
    const struct table *table;
    struct page page;
    struct tag *tags;

    if (!request_table(req, PRIVILEGE_SELECT, &table, err) || !request_page(req, &page, err) ||
        !meta_list_tags(&req->caller.db, req->arena, table->lineage, &page, &tags, err))
        return false;

    json_t *items = json_array();
    for (size_t i = 0; i < page.count; i++)
        json_array_append_new(items, json_pack("{s:s, s:I, s:o}", "name", tags[i].name, "version",
                                               (json_int_t)tags[i].version, "created_at",
                                               render_time(req, tags[i].created_at)));
    return reply_page(req, "tags", items, &page);
}
