#include "api/handlers.h"

#include <string.h>

#include "access/policies.h"
#include "api/plan_reply.h"
#include "expr/column_json.h"
#include "expr/predicate_bind.h"
#include "expr/predicate_json.h"

enum { MAX_WAIT_SECONDS = 100 }; /* less than a connection may be idle */

/* A later page may repeat what the first one asked, or leave it out. Only its size may differ. */
static bool resume(struct request *req, json_t **body, struct plan_query *query, struct error *err)
{
    const char *text = json_string_value(json_object_get(*body, "cursor")), *key;
    struct cursor cursor;
    json_t *first, *value;

    if (!text)
        return true;
    if (!cursor_open(request_sealer(req, query->table->id), req->arena, text, &cursor, err) ||
        !json_parse(req->arena, cursor.request, &first, err))
        return false;
    json_object_foreach (*body, key, value) {
        if (json_is_null(value) || strcmp(key, "cursor") == 0 ||
            (strcmp(key, query->is_feed ? "to" : "version") == 0 &&
             json_integer_value(value) == cursor.version))
            continue;
        if (strcmp(key, "page_size") == 0)
            json_object_set(first, key, value);
        else if (!json_equal(value, json_object_get(first, key)))
            return fail(err, ERR_INVALID_REQUEST,
                        "\"%.100s\" is not as it was on the cursor's first page", key);
    }
    *body = first;
    query->at = POINT_VERSION(cursor.version);
    query->position = cursor.position;
    return true;
}

static bool read_accept(struct request *req, const json_t *accept, struct planning *planning,
                        struct error *err)
{
    const char **features;

    if (!json_read_strings(req->arena, accept, "accept", &features, err))
        return false;
    for (; *features; features++) {
        if (strcmp(*features, "mappings") == 0)
            planning->query.accepts_mappings = true;
        else if (strcmp(*features, "deletes") == 0)
            planning->query.accepts_deletes = true;
        else if (strcmp(*features, "predicate") == 0)
            planning->accepts_predicate = true;
        else
            return fail(err, ERR_INVALID_REQUEST,
                        "\"accept\" takes \"mappings\", \"deletes\" and \"predicate\"");
    }
    return true;
}

/* What plans and requests for changes both take. */
struct common {
    json_t *accept;
    int64_t page_size;
    const char *cursor;
};

#define COMMON_MEMBERS(planning, common)                                                           \
    {"filter", .any = &(planning)->query.filter}, {"columns", .array = &(planning)->columns},      \
        {"accept", .array = &(common).accept},                                                     \
        {"page_size", .integer = &(common).page_size, .min = 1, .max = PLAN_MAX_FILES},            \
    {                                                                                              \
        "cursor", .string = &(common).cursor                                                       \
    }

static bool open_request(struct request *req, struct planning *planning, struct error *err)
{
    return request_table(req, PRIVILEGE_SELECT, &planning->query.table, err) &&
           request_json(req, &planning->request, err) &&
           resume(req, &planning->request, &planning->query, err);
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

/* The plan's own is wider, to suit any engine's reading of a float. */
static bool explain_filter(struct request *req, struct planning *planning, struct error *err)
{
    struct predicate exact = PREDICATE_TRUE;

    if (!predicate_narrow(req->arena, planning->plan.reader.recipe.schema, planning->query.filter,
                          false, &exact, err))
        return false;
    planning->predicate = json_keep(req->arena, predicate_to_json(req->arena, &exact));
    return true;
}

static bool advance(struct request *req, struct error *err)
{
    struct planning *planning = req->state;

    if (!plan_advance(&planning->plan, &req->caller, &req->latch, err))
        return false;
    if (!planning->plan.is_done)
        return request_then(req, advance, planning);
    return reply_plan(req, planning, err);
}

static bool begin(struct request *req, struct planning *planning, struct common common,
                  struct error *err)
{
    planning->query.page_size = (size_t)common.page_size;
    return read_accept(req, common.accept, planning, err) &&
           plan_begin(&req->services->backend, &req->caller, &planning->query, &planning->plan,
                      err) &&
           select_columns(req, planning->plan.reader.recipe.schema, &planning->columns, err) &&
           (!planning->accepts_predicate || explain_filter(req, planning, err)) &&
           request_then(req, advance, planning);
}

bool api_plan(struct request *req, struct error *err)
{
    struct planning *planning = ARENA_NEW(req->arena, struct planning);
    struct plan_query *query = &planning->query;
    struct point_spec spec = POINT_SPEC_NONE;
    struct common common = {0};

    return open_request(req, planning, err) &&
           json_read(planning->request,
                     MEMBERS(POINT_MEMBERS(spec), COMMON_MEMBERS(planning, common)), err) &&
           (query->at.has_version || history_point(&req->caller.db, req->arena,
                                                   query->table->lineage, spec, &query->at, err)) &&
           begin(req, planning, common, err);
}

/* Access may have changed during the wait, so the request starts over. */
static bool after_wait(struct request *req, struct error *err)
{
    const struct version_watch *awaited = req->state;

    if (awaited->watch.error.code) {
        *err = awaited->watch.error;
        return false;
    }
    return request_then(req, request_attempt, NULL);
}

static bool await_commit(struct request *req, const struct plan_query *query, int64_t seconds)
{
    struct version_watch *awaited = ARENA_NEW(req->arena, struct version_watch);

    *awaited = (struct version_watch){
        {clock_monotonic() + seconds * SECOND}, query->table->lineage, query->from};
    watcher_add(req->services->versions, &awaited->watch, &req->latch, ACTIVITY_AWAITS_CHANGE);
    req->has_polled = true;
    return request_then(req, after_wait, awaited);
}

bool api_changes(struct request *req, struct error *err)
{
    struct planning *planning = ARENA_NEW(req->arena, struct planning);
    struct plan_query *query = &planning->query;
    struct common common = {0};
    int64_t to = -1, wait = 0;

    query->is_feed = true;
    if (!open_request(req, planning, err) ||
        !json_read(
            planning->request,
            MEMBERS({"from", .integer = &query->from, .max = JSON_SAFE_MAX, .required = true},
                    {"to", .integer = &to, .max = JSON_SAFE_MAX},
                    {"wait", .integer = &wait, .max = MAX_WAIT_SECONDS},
                    COMMON_MEMBERS(planning, common)),
            err))
        return false;
    if (to >= 0 && wait > 0)
        return fail(err, ERR_INVALID_REQUEST, "give \"to\" or \"wait\", not both");
    if (to >= 0)
        query->at = POINT_VERSION(to);
    if (!begin(req, planning, common, err))
        return false;
    return wait == 0 || req->has_polled || planning->plan.snapshot.version > query->from ||
           await_commit(req, query, wait);
}

bool api_sign(struct request *req, struct error *err)
{
    struct url_signer signer;
    const struct table *table;
    struct visibility visibility;
    const char **ids;
    json_t *files;

    if (!request_table(req, PRIVILEGE_SELECT, &table, err) ||
        !request_read(req, MEMBERS({"files", .array = &files, .required = true}), err) ||
        !json_read_strings(req->arena, files, "files", &ids, err) ||
        !policies_visibility(&req->caller, table, &visibility, err) ||
        !request_signer(req, INT64_MAX, &signer, err))
        return false;

    size_t count = json_array_size(files);
    struct file_id *tickets = ARENA_ARRAY(req->arena, struct file_id, count);
    files = json_keep(req->arena, json_array());
    for (size_t i = 0; i < count; i++) {
        struct buf url = {.arena = req->arena};

        if (!file_id_open(request_sealer(req, table->id), req->arena, &visibility, ids[i],
                          &tickets[i], err))
            return fail_within(err, "files[%zu]", i);
        url_sign(&signer, URL_GET, tickets[i].key, &url);
        json_array_append_new(files,
                              json_pack("{s:s, s:s}", "id", ids[i], "url", buf_string(&url)));
    }
    return file_ids_keep(&req->caller.db, req->arena, table->lineage, tickets, count, err) &&
           reply_json(req, json_pack("{s:O, s:o}", "files", files, "expires_at",
                                     render_time(req, signer.expires_at)));
}
