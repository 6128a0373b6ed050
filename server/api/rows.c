/* GET T/rows: a table's rows in one request. */
#include "api/handlers.h"

#include <string.h>

#include "expr/predicate_bind.h"
#include "plan/read.h"

static bool read_number(const struct request *req, const char *name, int64_t *number,
                        struct error *err)
{
    const char *text = request_param(req, name);

    return !text || integer_parse(text, 0, JSON_SAFE_MAX, number) ||
           fail(err, ERR_INVALID_REQUEST, "the parameter \"%s\" must be an integer from 0", name);
}

static bool read_format(const struct request *req, bool *as_json, struct error *err)
{
    const char *format = request_param(req, "format");
    const char *accept = exchange_header(req->exchange, "Accept");

    *as_json = format ? strcmp(format, "ndjson") == 0 : accept && strcasestr(accept, "ndjson");
    return !format || *as_json || strcmp(format, "parquet") == 0 ||
           fail(err, ERR_INVALID_REQUEST, "the parameter \"format\" must be parquet or ndjson");
}

/* Names with commas between or, for names that hold one, a JSON array. */
static bool read_names(struct request *req, const char *text, const char ***names,
                       struct error *err)
{
    size_t count = 0;
    json_t *array;

    if (*text == '[')
        return json_parse(req->arena, bytes_of_text(text), &array, err) &&
               json_read_strings(req->arena, array, "columns", names, err);
    for (char *rest = arena_strdup(req->arena, text), *name; (name = strsep(&rest, ","));)
        *ARENA_PUSH(req->arena, *names, count) = name + strspn(name, " ");
    *ARENA_PUSH(req->arena, *names, count) = NULL;
    return true;
}

static bool select_columns(struct request *req, const struct column **schema, struct error *err)
{
    const char *text = request_param(req, "columns"), **names = NULL;
    const struct column **columns = NULL;
    size_t count = 0;

    if (!text)
        return true;
    if (!read_names(req, text, &names, err))
        return false;
    for (; *names; names++) {
        const struct column *column = column_child(*schema, text_fold(req->arena, *names));

        for (size_t i = 0; i < count; i++)
            column = columns[i] == column ? NULL : column;
        if (!column)
            return fail(err, ERR_INVALID_REQUEST, "columns: \"%.255s\" is unknown or repeated",
                        *names);
        *ARENA_PUSH(req->arena, columns, count) = column;
    }
    *schema = schema_select(req->arena, columns, count);
    return count > 0 || fail(err, ERR_INVALID_REQUEST, "\"columns\" cannot be empty");
}

static bool advance(struct request *req, struct error *err)
{
    struct reading *reading = req->state;

    if (!reading_advance(reading, &req->caller, &req->latch, err))
        return false;
    if (!reading->is_done)
        return request_then(req, advance, reading);
    reply_version(req, "Tarn-Version", reading->plan.snapshot.version);
    exchange_reply(req->exchange, HTTP_STATUS_OK,
                   reading->as_json ? "application/x-ndjson" : "application/vnd.apache.parquet",
                   reading->result);
    return true;
}

bool api_get_rows(struct request *req, struct error *err)
{
    struct point_spec spec = {-1, request_param(req, "as_of"), request_param(req, "tag")};
    struct reading *reading = ARENA_NEW(req->arena, struct reading);
    const char *filter = request_param(req, "filter");
    struct plan_query query = {.filter =
                                   filter ? json_keep(req->arena, json_string(filter)) : NULL};

    reading->rows_wanted = JSON_SAFE_MAX;
    if (!request_table(req, PRIVILEGE_SELECT, &query.table, err) ||
        !read_number(req, "version", &spec.version, err) ||
        !read_number(req, "limit", &reading->rows_wanted, err) ||
        !read_format(req, &reading->as_json, err) ||
        !history_point(&req->caller.db, req->arena, query.table->lineage, spec, &query.at, err) ||
        !plan_begin(&req->services->backend, &req->caller, &query, &reading->plan, err))
        return false;
    reading->schema = reading->plan.reader.recipe.schema;
    reading->filter = PREDICATE_TRUE;
    return predicate_narrow(req->arena, reading->schema, query.filter, false, &reading->filter,
                            err) &&
           select_columns(req, &reading->schema, err) && request_then(req, advance, reading);
}
