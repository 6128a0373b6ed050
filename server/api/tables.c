#include "api/handlers.h"

#include "access/masks.h"
#include "catalog/options.h"
#include "expr/column_json.h"
#include "parquet/bind.h"
#include "write/define.h"

static json_t *render(const struct request *req, const struct table *table,
                      const struct schema *shown)
{
    json_t *json = json_pack("{s:s, s:i, s:b}", "name", table->name, "schema_version",
                             table->schema->version, "row_security", table->row_security);

    json_object_update_new(json, table_options_to_json(&table->options));
    json_object_set_new(json, "created_at", render_time(req, table->created_at));
    json_object_set_new(json, "privileges", privileges_to_json(table->privileges));
    json_object_update_new(json, schema_definition(req->arena, shown));
    return json;
}

/* Totals would tell a reader about rows that it may not see. */
static bool describe(struct request *req, const struct table *table, struct error *err)
{
    const struct schema *shown;
    struct snapshot head;

    if (!masks_apply(&req->caller, table, table->schema, &shown, err))
        return false;
    reply_json(req, render(req, table, shown));
    if (!(table->privileges & PRIVILEGE_SELECT))
        return true;
    if (!history_snapshot(&req->caller.db, table->lineage, POINT_HEAD, &head, err) ||
        !access_confirm(&req->caller, table, err))
        return false;
    json_object_set_new(req->reply, "version", json_integer(head.version));
    json_object_set_new(req->reply, "oldest_version", json_integer(head.horizon));
    if (!table->restricted)
        json_object_update_new(
            req->reply, json_pack("{s:I, s:I, s:I, s:I}", "files", (json_int_t)head.files, "rows",
                                  (json_int_t)head.rows, "bytes", (json_int_t)head.bytes,
                                  "inline_bytes", (json_int_t)head.inline_bytes));
    return true;
}

/* The footer is of a file that is not here, so no size can be held against it. */
static bool read_columns(struct arena *arena, json_t *columns, const char *footer_text,
                         const struct column **root, struct error *err)
{
    struct footer footer;
    struct bytes tail;
    size_t needed;

    if (!columns == !footer_text)
        return fail(err, ERR_INVALID_REQUEST, "\"columns\" is required, or else \"footer\"");
    if (columns)
        return schema_from_json(arena, columns, SCHEMA_FROM_USER, root, err);
    if (!base64_decode(arena, footer_text, &tail))
        return fail(err, ERR_INVALID_REQUEST, "\"footer\" must be base64");
    return footer_size(tail, JSON_SAFE_MAX, &needed, err) &&
           (needed <= tail.size || fail(err, ERR_INVALID_PARQUET, "\"footer\" is cut short")) &&
           footer_read(arena, tail, JSON_SAFE_MAX, &footer, err) &&
           mapping_infer_schema(arena, &footer, root, err);
}

static bool read_spec(struct request *req, struct table_spec *spec, struct error *err)
{
    const char *name, *comment = NULL, *footer = NULL;
    json_t *columns = NULL, *cluster_by = NULL;
    const struct member *others =
        MEMBERS({"name", .string = &name, .required = true}, {"columns", .array = &columns},
                {"footer", .string = &footer}, {"cluster_by", .array = &cluster_by},
                {"row_security", .boolean = &spec->row_security}, {"comment", .string = &comment});
    struct options_reader options = {&spec->options};
    const struct column *root;

    if (!request_read(req, options_reader_members(req->arena, &options, others), err))
        return false;
    return options_reader_finish(&options, err) &&
           table_name_parse(req->arena, name, &spec->name, err) &&
           read_columns(req->arena, columns, footer, &root, err) &&
           schema_define(req->arena, root, cluster_by, &spec->schema, err) &&
           comment_read(req->arena, comment, &spec->schema.comment, err);
}

bool api_create_table(struct request *req, struct error *err)
{
    struct table_spec spec = {.options = default_table_options};
    const struct table *table;

    return read_spec(req, &spec, err) && define_table(&req->caller, &spec, &table, err) &&
           describe(req, table, err);
}

/* Without a namespace, `space` is the whole catalog. */
static bool begin_listing(struct request *req, struct namespace_info *space, struct page *page,
                          struct error *err)
{
    const char *within = request_param(req, "namespace");
    struct name name;

    *space = (struct namespace_info){0};
    return (!within || (namespace_name_parse(req->arena, within, &name, err) &&
                        access_open_namespace(&req->caller, name, PRIVILEGE_ANY, space, err))) &&
           request_page(req, page, err);
}

bool api_list_tables(struct request *req, struct error *err)
{
    struct listed_table *tables;
    struct namespace_info space;
    struct page page;

    if (!begin_listing(req, &space, &page, err) ||
        !access_list_tables(&req->caller, space.id, &page, &tables, err))
        return false;

    json_t *items = json_array();
    for (size_t i = 0; i < page.count; i++)
        json_array_append_new(items, json_pack("{s:s}", "name", tables[i].name));
    return reply_page(req, "tables", items, &page);
}

bool api_list_dropped_tables(struct request *req, struct error *err)
{
    struct listed_table *tables;
    struct namespace_info space;
    struct page page;

    if (!begin_listing(req, &space, &page, err) ||
        !access_list_dropped_tables(&req->caller, space.id, &page, &tables, err))
        return false;

    json_t *items = json_array();
    for (size_t i = 0; i < page.count; i++)
        json_array_append_new(items, json_pack("{s:s, s:I, s:o}", "name", tables[i].name, "version",
                                               (json_int_t)tables[i].version, "dropped_at",
                                               render_time(req, tables[i].dropped_at)));
    return reply_page(req, "tables", items, &page);
}

bool api_get_table(struct request *req, struct error *err)
{
    const struct table *table;

    return request_table(req, PRIVILEGE_ANY, &table, err) && describe(req, table, err);
}

bool api_rename_table(struct request *req, struct error *err)
{
    struct table_name from, to;
    const struct table *table;
    const char *text;

    return request_table_name(req, &from, err) &&
           request_read(req, MEMBERS({"to", .string = &text, .required = true}), err) &&
           table_name_parse(req->arena, text, &to, err) &&
           rename_table(&req->caller, &from, &to, &table, err) && describe(req, table, err);
}

bool api_drop_table(struct request *req, struct error *err)
{
    struct table_name name;
    int64_t version;

    return request_table_name(req, &name, err) && request_read(req, NO_MEMBERS, err) &&
           drop_table(&req->caller, &name, &version, err) &&
           reply_json(req, json_pack("{s:I}", "version", (json_int_t)version));
}

/* The version is required, or a request that is sent twice would take an older table too. */
bool api_purge_table(struct request *req, struct error *err)
{
    int64_t dropped_in, version;
    struct table_name name;

    return request_table_name(req, &name, err) &&
           request_read(req,
                        MEMBERS({"version", .integer = &dropped_in, .min = 1, .max = JSON_SAFE_MAX,
                                 .required = true}),
                        err) &&
           purge_table(&req->caller, &name, dropped_in, &version, err) &&
           reply_json(req, json_pack("{s:I}", "version", (json_int_t)version));
}
