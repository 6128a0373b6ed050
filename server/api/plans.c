#include "api/handlers.h"

#include <string.h>

#include "access/policies.h"
#include "expr/column_json.h"
#include "expr/moment.h"
#include "plan/tickets.h"

struct planning {
    json_t *request; /* without its cursor */
    json_t *columns;
    struct plan plan;
};

static struct ticket_office office_for(const struct request *req, int32_t table)
{
    return (struct ticket_office){&req->services->seal_key, req->caller.principal->id, table};
}

/* A later page may repeat what the first one asked, or leave it out. Only its size may differ. */
static bool resume(struct request *req, json_t **body, struct plan_query *query, struct error *err)
{
    const char *text = json_string_value(json_object_get(*body, "cursor")), *key;
    struct cursor cursor;
    json_t *first, *value;

    if (!text)
        return true;
    if (!cursor_open(office_for(req, query->table->id), req->arena, text, &cursor, err) ||
        !json_parse(req->arena, cursor.request, &first, err))
        return false;
    json_object_foreach (*body, key, value) {
        if (json_is_null(value) || strcmp(key, "cursor") == 0 ||
            (strcmp(key, "version") == 0 && json_integer_value(value) == cursor.version))
            continue;
        if (strcmp(key, "page_size") == 0)
            json_object_set(first, key, value);
        else if (!json_equal(value, json_object_get(first, key)))
            return fail(err, ERR_INVALID_REQUEST,
                        "\"%.100s\" is not as it was on the cursor's first page", key);
    }
    *body = first;
    query->at = (struct point){.has_version = true, .version = cursor.version};
    query->position = cursor.position;
    return true;
}

static bool read_point(int64_t version, const char *as_of, struct point *at, struct error *err)
{
    struct moment moment;

    *at = (struct point){version >= 0, as_of != NULL, version};
    if (!as_of)
        return true;
    if (at->has_version)
        return fail(err, ERR_INVALID_REQUEST, "give \"version\" or \"as_of\", not both");
    if (!moment_parse(as_of, &moment) || !moment.has_date)
        return fail(err, ERR_INVALID_REQUEST, "\"as_of\" must be a time like 2013-01-31T13:45:00Z");
    at->time = (int64_t)(moment.nanos / 1000);
    return true;
}

static bool read_accept(struct request *req, const json_t *accept, struct plan_query *query,
                        struct error *err)
{
    const char **features;

    if (!json_read_strings(req->arena, accept, "accept", &features, err))
        return false;
    for (; *features; features++) {
        if (strcmp(*features, "mappings") == 0)
            query->accepts_mappings = true;
        else if (strcmp(*features, "deletes") != 0)
            return fail(err, ERR_INVALID_REQUEST, "\"accept\" takes \"mappings\" and \"deletes\"");
    }
    return true;
}

static bool read_query(struct request *req, json_t *body, struct plan_query *query,
                       json_t **columns, struct error *err)
{
    const char *as_of = NULL, *cursor;
    int64_t version = -1, page_size = 0;
    json_t *accept = NULL;

    if (!json_read(body,
                   MEMBERS({"filter", .any = &query->filter},
                           {"version", .integer = &version, .max = JSON_SAFE_MAX},
                           {"as_of", .string = &as_of}, {"columns", .array = columns},
                           {"accept", .array = &accept},
                           {"page_size", .integer = &page_size, .min = 1, .max = PLAN_MAX_FILES},
                           {"cursor", .string = &cursor}),
                   err))
        return false;
    query->page_size = (size_t)page_size;
    return read_accept(req, accept, query, err) &&
           (query->at.has_version || read_point(version, as_of, &query->at, err));
}

/* Replaces the names in `*columns`, or NULL for all, with the columns themselves. */
static bool select_columns(struct request *req, const struct column *root, json_t **columns,
                           struct error *err)
{
    const char **names;

    if (!*columns) {
        *columns = json_keep(req->arena, schema_to_json(req->arena, root));
        return true;
    }
    if (json_array_size(*columns) > root->count)
        return fail(err, ERR_INVALID_REQUEST, "\"columns\" names more columns than the table has");
    if (!json_read_strings(req->arena, *columns, "columns", &names, err))
        return false;
    for (*columns = json_keep(req->arena, json_array()); *names; names++) {
        const struct column *column = column_child(root, text_fold(req->arena, *names));

        if (!column)
            return fail(err, ERR_INVALID_REQUEST, "columns: unknown column \"%.255s\"", *names);
        json_array_append_new(*columns, column_to_json(req->arena, column));
    }
    return true;
}

/* Lists each mapping once, and gives its place in the list. */
static size_t place_mapping(struct buf *list, json_t *places, const struct mapping *mapping)
{
    const char *id = arena_printf(list->arena, "%d", mapping->id);

    if (!json_object_get(places, id)) {
        buf_printf(list, "%s%s", list->size ? "," : "", mapping->json);
        json_object_set_new(places, id, json_integer((json_int_t)json_object_size(places)));
    }
    return (size_t)json_integer_value(json_object_get(places, id));
}

/* Written as text, not built as a tree: a plan can hold a hundred thousand files. */
static void write_files(struct request *req, const struct plan *plan,
                        const struct url_signer *signer, struct buf *out)
{
    json_t *places = json_keep(req->arena, json_object());
    struct buf mappings = {.arena = req->arena};

    buf_text(out, ",\"files\":[");
    for (size_t i = 0; i < plan->count; i++) {
        const struct planned_file *file = &plan->files[i];

        buf_text(out, i ? ",{\"id\":\"" : "{\"id\":\"");
        file_id_write(office_for(req, plan->view.table), &plan->view.visible_digest, file->key,
                      out);
        buf_text(out, "\",\"url\":\"");
        url_sign(signer, URL_GET, file->key, 0, out);
        buf_printf(out, "\",\"size\":%lld,\"rows\":%lld", (long long)file->size,
                   (long long)file->rows);
        if (file->mapping)
            buf_printf(out, ",\"mapping\":%zu", place_mapping(&mappings, places, file->mapping));
        buf_byte(out, '}');
    }
    buf_byte(out, ']');
    if (mappings.size)
        buf_printf(out, ",\"mappings\":[%s]", buf_string(&mappings));
}

static void write_next(struct request *req, const struct planning *planning, struct buf *out)
{
    const struct plan *plan = &planning->plan;
    struct buf request = {.arena = req->arena};

    buf_text(out, ",\"next\":");
    if (!plan->has_more) {
        buf_text(out, "null");
        return;
    }
    buf_json(&request, planning->request);
    buf_json_string(out, cursor_write(office_for(req, plan->view.table), req->arena,
                                      (struct cursor){plan->snapshot.version, plan->next_position,
                                                      buf_bytes(&request)}));
}

static bool advance(struct request *req, struct error *err)
{
    struct planning *planning = req->state;
    struct buf out = {.arena = req->arena};

    if (!plan_advance(&planning->plan, &req->caller, &req->latch, err))
        return false;
    if (!planning->plan.is_done)
        return request_then(req, advance, planning);

    struct url_signer signer = request_signer(req); /* only now: extracts may have taken long */
    buf_printf(&out, "{\"version\":%lld,\"columns\":", (long long)planning->plan.snapshot.version);
    buf_json(&out, planning->columns);
    write_files(req, &planning->plan, &signer, &out);
    write_next(req, planning, &out);
    buf_printf(&out, ",\"expires_at\":\"%s\"}\n", clock_format(req->arena, signer.expires_at));
    exchange_reply(req->exchange, HTTP_STATUS_OK, "application/json", buf_bytes(&out));
    return true;
}

bool api_plan(struct request *req, struct error *err)
{
    struct planning *planning = ARENA_NEW(req->arena, struct planning);
    struct plan_query query = {0};

    return request_table(req, PRIVILEGE_SELECT, &query.table, err) &&
           request_json(req, &planning->request, err) &&
           resume(req, &planning->request, &query, err) &&
           read_query(req, planning->request, &query, &planning->columns, err) &&
           plan_begin(&req->services->planner, &req->caller, &query, &planning->plan, err) &&
           select_columns(req, planning->plan.view.schema->root, &planning->columns, err) &&
           request_then(req, advance, planning);
}

bool api_sign(struct request *req, struct error *err)
{
    struct url_signer signer = request_signer(req);
    const struct table *table;
    struct predicate visible;
    const char **ids;
    json_t *files;

    if (!request_table(req, PRIVILEGE_SELECT, &table, err) ||
        !request_read(req, MEMBERS({"files", .array = &files, .required = true}), err) ||
        !json_read_strings(req->arena, files, "files", &ids, err) ||
        !policies_admit(&req->caller, table, table->schema, ROWS_TO_READ, &visible, err))
        return false;

    struct digest digest = predicate_digest(req->arena, &visible);
    files = json_keep(req->arena, json_array());
    for (size_t i = 0; ids[i]; i++) {
        struct buf url = {.arena = req->arena};
        struct object_key key;

        if (!file_id_open(office_for(req, table->id), req->arena, &visible, &digest, ids[i], &key,
                          err))
            return fail_within(err, "files[%zu]", i);
        url_sign(&signer, URL_GET, key, 0, &url);
        json_array_append_new(files,
                              json_pack("{s:s, s:s}", "id", ids[i], "url", buf_string(&url)));
    }
    return reply_json(req, json_pack("{s:O, s:o}", "files", files, "expires_at",
                                     render_time(req, signer.expires_at)));
}
