#include "api/routes.h"

#include <event2/http.h>
#include <stdlib.h>
#include <string.h>

#include "api/handlers.h"

#define TABLE "/v1/tables/{table}"
#define PAGED "page_size cursor "

static const struct route routes[] = {
    {"POST", TABLE "/append", ROUTE_APPEND, api_append,
     .query = "create message labels schema_version stream from to "},
    {"POST", "/v1/commit", ROUTE_APPEND, api_commit},
    {"POST", TABLE "/plan", ROUTE_READ, api_plan},
    {"POST", TABLE "/changes", ROUTE_READ, api_changes},
    {"POST", TABLE "/sign", ROUTE_READ, api_sign},
    {"GET", URL_PATH "{token}", ROUTE_PUBLIC, api_get_file},
    {"PUT", URL_PATH "{token}", ROUTE_PUBLIC, api_put_file},
    {"POST", TABLE "/uploads", ROUTE_CHANGE, api_create_uploads, .finish = api_add_upload_urls},
    {"POST", TABLE "/uploads/sign", ROUTE_READ, api_sign_uploads, .finish = api_add_upload_urls},
    {"GET", "/v1/version", ROUTE_READ, api_get_version},
    {"GET", TABLE "/history", ROUTE_READ, api_get_history,
     .query = PAGED "author message label operation "},
    {"GET", TABLE "/tags", ROUTE_READ, api_list_tags, .query = PAGED},
    {"GET", TABLE "/streams/{stream}", ROUTE_READ, api_get_stream},

    {"POST", "/v1/locks", ROUTE_QUEUE, api_lock, .creates = true},
    {"POST", "/v1/locks/{lock}/renew", ROUTE_CHANGE, api_renew_lock},
    {"DELETE", "/v1/locks/{lock}", ROUTE_CHANGE, api_unlock, .finish = api_wake_queue},
    {"GET", TABLE "/locks", ROUTE_READ, api_list_locks},
    {"DELETE", TABLE "/locks", ROUTE_CHANGE, api_break_lock, .finish = api_wake_queue},

    {"POST", "/v1/namespaces", ROUTE_CHANGE, api_create_namespace, .creates = true},
    {"GET", "/v1/namespaces", ROUTE_READ, api_list_namespaces, .query = PAGED},
    {"GET", "/v1/namespaces/{namespace}", ROUTE_READ, api_get_namespace},
    {"POST", "/v1/namespaces/{namespace}/rename", ROUTE_CHANGE, api_rename_namespace},
    {"DELETE", "/v1/namespaces/{namespace}", ROUTE_CHANGE, api_drop_namespace},

    {"POST", "/v1/tables", ROUTE_CHANGE, api_create_table, .creates = true},
    {"GET", "/v1/tables", ROUTE_READ, api_list_tables, .query = PAGED "namespace "},
    {"GET", TABLE, ROUTE_READ, api_get_table},
    {"POST", TABLE "/rename", ROUTE_CHANGE, api_rename_table},
    {"DELETE", TABLE, ROUTE_CHANGE, api_drop_table},
    {"GET", "/v1/dropped-tables", ROUTE_READ, api_list_dropped_tables, .query = PAGED "namespace "},

    {"POST", "/v1/principals", ROUTE_CHANGE, api_create_principal, .creates = true,
     .finish = api_add_token},
    {"GET", "/v1/principals", ROUTE_READ, api_list_principals, .query = PAGED},
    {"GET", "/v1/principals/{principal}", ROUTE_READ, api_get_principal},
    {"PATCH", "/v1/principals/{principal}", ROUTE_CHANGE, api_update_principal},
    {"DELETE", "/v1/principals/{principal}", ROUTE_CHANGE, api_drop_principal},

    {"POST", "/v1/grants", ROUTE_CHANGE, api_grant},
    {"GET", "/v1/grants", ROUTE_READ, api_list_grants, .query = PAGED "on role "},
    {"POST", "/v1/grants/revoke", ROUTE_CHANGE, api_revoke},

    {"GET", TABLE "/policies", ROUTE_READ, api_list_policies, .query = PAGED},
    {"PUT", TABLE "/policies/{policy}", ROUTE_CHANGE, api_put_policy},
    {"GET", TABLE "/policies/{policy}", ROUTE_READ, api_get_policy},
    {"DELETE", TABLE "/policies/{policy}", ROUTE_CHANGE, api_drop_policy},

    {"GET", "/healthz", ROUTE_PUBLIC, api_health},
    {"GET", "/readyz", ROUTE_PUBLIC, api_ready},
    {"GET", "/metrics", ROUTE_PUBLIC, api_metrics},
    {"GET", "/openapi.yaml", ROUTE_PUBLIC, api_openapi},
};

_Static_assert(COUNT_OF(routes) < ROUTE_NUMBERS, "raise ROUTE_NUMBERS");

size_t route_number(const struct route *route)
{
    return route ? (size_t)(route - routes) : ROUTE_NUMBERS - 1;
}

const struct route *route_by_number(size_t number)
{
    return number < COUNT_OF(routes) ? &routes[number] : NULL;
}

static bool decode(struct request *req, const char *text, size_t size, bool in_query,
                   const char **decoded, struct error *err)
{
    char *plain = or_abort(evhttp_uridecode(arena_copy(req->arena, text, size), in_query, &size));

    arena_defer(req->arena, free, plain);
    *decoded = plain;
    if (strlen(plain) != size)
        return fail(err, ERR_INVALID_REQUEST, "a URL may not hold %%00");
    return !in_query || text_is_utf8(plain) ||
           fail(err, ERR_INVALID_REQUEST, "a URL's parameters must be UTF-8");
}

static size_t segment_size(const char *path)
{
    return strcspn(path, "/?");
}

static bool path_matches(const char *pattern, const char *path)
{
    while (*pattern) {
        if (*pattern == '{' && segment_size(path) > 0) {
            pattern += segment_size(pattern);
            path += segment_size(path);
        } else if (*pattern++ != *path++) {
            return false;
        }
    }
    return !*path || *path == '?';
}

/* The path is split before it is decoded, so that a name can hold a slash. */
static bool read_path(struct request *req, const char *pattern, const char *path, struct error *err)
{
    for (; *pattern; pattern += segment_size(pattern), path += segment_size(path)) {
        pattern++, path++;
        if (*pattern != '{')
            continue;

        struct header *param = ARENA_PUSH(req->arena, req->params, req->param_count);
        param->name = arena_copy(req->arena, pattern + 1, segment_size(pattern) - 2);
        if (!decode(req, path, segment_size(path), false, &param->value, err))
            return false;
    }
    return true;
}

static bool takes_param(const struct route *route, const char *name)
{
    for (const char *known = route->query; known && *known; known = strchr(known, ' ') + 1)
        if (strcspn(known, " ") == strlen(name) && strncmp(known, name, strlen(name)) == 0)
            return true;
    return false;
}

static bool read_query(struct request *req, const char *query, struct error *err)
{
    for (size_t size; query && *query; query += size) {
        size_t name_size = strcspn(++query, "=&");
        struct header param;

        size = strcspn(query, "&");
        if (size == 0)
            continue;

        size_t value_start = MIN(name_size + 1, size);
        if (!decode(req, query, name_size, true, &param.name, err) ||
            !decode(req, query + value_start, size - value_start, true, &param.value, err))
            return false;
        if (!takes_param(req->route, param.name) || request_param(req, param.name))
            return fail(err, ERR_INVALID_REQUEST, "the parameter \"%.100s\" is unknown or repeated",
                        param.name);
        *ARENA_PUSH(req->arena, req->params, req->param_count) = param;
    }
    return true;
}

bool route_find(struct request *req, struct error *err)
{
    const char *target = req->exchange->target, *method = req->exchange->method;
    struct buf allowed = {.arena = req->arena};

    if (strcmp(method, "HEAD") == 0)
        method = "GET";
    for (const struct route *route = routes; route < routes + COUNT_OF(routes); route++) {
        if (!path_matches(route->path, target))
            continue;
        if (strcmp(route->method, method) == 0) {
            req->route = route;
            return read_path(req, route->path, target, err) &&
                   read_query(req, strchr(target, '?'), err);
        }
        buf_printf(&allowed, "%s%s", allowed.size ? ", " : "", route->method);
    }
    if (allowed.size == 0)
        return fail(err, ERR_NOT_FOUND, "there is no such route; /openapi.yaml lists them");
    exchange_add_header(req->exchange, "Allow", buf_string(&allowed));
    return fail(err, ERR_METHOD_NOT_ALLOWED, "this path takes %s, not %s", buf_string(&allowed),
                method);
}
