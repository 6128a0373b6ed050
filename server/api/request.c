#include "api/request.h"

#include <string.h>

#include "api/routes.h"
#include "base/crypto.h"

enum { DEFAULT_PAGE_SIZE = 1000 };

const char *request_param(const struct request *req, const char *name)
{
    for (size_t i = 0; i < req->param_count; i++)
        if (strcmp(req->params[i].name, name) == 0)
            return req->params[i].value;
    return NULL;
}

bool request_flag(const struct request *req, const char *name, bool *value, struct error *err)
{
    const char *text = request_param(req, name);

    *value = text && strcasecmp(text, "true") == 0;
    return !text || *value || strcasecmp(text, "false") == 0 ||
           fail(err, ERR_INVALID_REQUEST, "the parameter \"%s\" must be true or false", name);
}

static bool json_body(struct request *req, struct bytes *text, struct error *err)
{
    *text = exchange_body(req->exchange);
    return text->size <= MAX_JSON_BYTES ||
           fail(err, ERR_TOO_LARGE, "a JSON body is at most %zu MiB", MAX_JSON_BYTES / MIB);
}

bool request_json(struct request *req, json_t **body, struct error *err)
{
    struct bytes text;

    if (!req->json_body) {
        if (!json_body(req, &text, err) ||
            !json_parse(req->arena, text.size ? text : bytes_of_text("{}"), body, err))
            return false;
        req->json_body = *body;
    }
    *body = req->json_body;
    return true;
}

bool request_exact_body(struct request *req, const struct exact_body **body, struct error *err)
{
    struct exact_body *read = ARENA_NEW(req->arena, struct exact_body);
    struct bytes text;

    if (!req->exact_body) {
        if (!json_body(req, &text, err))
            return false;
        read->all = read->after_first = json_reader_of(req->arena, text);
        if (read->all.rest.size &&
            !json_reader_take(&read->after_first, req->arena, &read->first, err))
            return false;
        req->exact_body = read;
    }
    *body = req->exact_body;
    return true;
}

bool request_read(struct request *req, const struct member *members, struct error *err)
{
    json_t *body;

    return request_json(req, &body, err) && json_read(body, members, err);
}

bool request_table_name(struct request *req, struct table_name *name, struct error *err)
{
    return table_name_parse(req->arena, request_param(req, "table"), name, err);
}

bool request_table(struct request *req, unsigned needed, const struct table **table,
                   struct error *err)
{
    struct table_name name;

    return request_table_name(req, &name, err) &&
           access_open_table(&req->caller, &name, needed, table, err);
}

/* The numbers that the first release sealed these listings' cursors under. They never change. */
static const struct {
    const char *action;
    int32_t number;
} first_listings[] = {
    {"getHistory", 12},       {"listTags", 13},
    {"listErasures", 24},     {"listNamespaces", 26},
    {"listTables", 31},       {"listDroppedTables", 35},
    {"listPrincipals", 37},   {"listAudit", 47},
    {"listGrants", 49},       {"listPolicies", 51},
    {"listShares", 59},       {"listSharedSchemas", 61},
    {"listSharedTables", 62}, {"listAllSharedTables", 63},
};

/* It goes by the route's name alone, so that a cursor outlives an upgrade that adds routes. */
static int32_t listing_number(const struct route *route)
{
    for (size_t i = 0; i < COUNT_OF(first_listings); i++)
        if (strcmp(first_listings[i].action, route->action) == 0)
            return first_listings[i].number;

    struct digest digest = digest_of(bytes_of_text(route->action));
    int32_t number;

    memcpy(&number, digest.bytes, sizeof(number));
    return number;
}

/* Each listing has its own kind of key, so a cursor is tied to the route that gave it. */
static struct seal_scope cursor_scope(const struct request *req)
{
    return (struct seal_scope){SEAL_LIST_CURSOR, req->caller.principal->id,
                               listing_number(req->route)};
}

bool request_page_at(struct request *req, const char *cursor, size_t size, struct page *page,
                     struct error *err)
{
    struct bytes after = bytes_of_text("");

    if (cursor && !unseal(req->arena, &req->caller.secrets.seal, cursor_scope(req), cursor, &after))
        return fail(err, ERR_INVALID_REQUEST, "this listing did not give you this \"cursor\"");
    *page = (struct page){(const char *)after.data, size};
    return true;
}

bool request_page(struct request *req, struct page *page, struct error *err)
{
    const char *size_text = request_param(req, "page_size");
    int64_t size = DEFAULT_PAGE_SIZE;

    if (size_text && !integer_parse(size_text, 1, MAX_PAGE_SIZE, &size))
        return fail(err, ERR_INVALID_REQUEST, "\"page_size\" must be an integer from 1 to %d",
                    MAX_PAGE_SIZE);
    return request_page_at(req, request_param(req, "cursor"), (size_t)size, page, err);
}

const char *request_next_cursor(const struct request *req, const struct page *page)
{
    struct buf next = {.arena = req->arena};

    if (!page->next)
        return NULL;
    seal(&req->caller.secrets.seal, cursor_scope(req), bytes_of_text(page->next), &next);
    return buf_string(&next);
}

const char *request_token(const struct request *req)
{
    static const char scheme[] = "Bearer ";
    const char *header = exchange_header(req->exchange, "Authorization");

    if (!header || strncasecmp(header, scheme, strlen(scheme)) != 0)
        return NULL;
    header += strlen(scheme);
    return header + strspn(header, " ");
}

static bool is_authority(const char *host)
{
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_:[]";

    return host && *host && strlen(host) <= NAME_MAX_BYTES && !host[strspn(host, allowed)];
}

const char *request_origin(const struct request *req)
{
    const struct services *services = req->services;
    const char *host = exchange_header(req->exchange, "Host");

    return services->public_url
               ? services->public_url
               : arena_printf(req->arena, "%s://%s", services->scheme,
                              is_authority(host) ? host : services->listen_address);
}

bool request_signer(const struct request *req, int64_t limit, struct url_signer *signer,
                    struct error *err)
{
    limit = MIN(limit, caller_grace_end(&req->caller));
    *signer = (struct url_signer){&req->caller.secrets.seal, request_origin(req),
                                  MIN(clock_now() + req->services->url_life, limit)};
    return url_signer_begin(req->services->store, req->arena, signer, err);
}

bool request_recall(struct request *req, struct error *err)
{
    if (!idempotency_recall(&req->caller.db, req->arena, &req->key, &req->reply, err))
        return false;
    if (req->reply)
        exchange_add_header(req->exchange, "Idempotent-Replayed", "true");
    return true;
}

static bool after_queueing(struct request *req, struct error *err)
{
    return lease_result(req->lease, err) && request_then(req, request_attempt, NULL);
}

bool request_ask_lease(struct request *req, struct lease_request *wanted, struct error *err)
{
    if (!request_drop_lease(req, err))
        return false;
    req->lease = ARENA_NEW(req->arena, struct lease);
    return lease_ask(req->services->writer.leases, &req->caller, wanted, req->lease, &req->latch,
                     err) &&
           request_then(req, after_queueing, NULL);
}

bool request_drop_lease(struct request *req, struct error *err)
{
    const struct lease *lease = req->lease;

    if (!lease)
        return true;
    req->lease = NULL;

    /* A client that has left may be sending the request again, and have been given the lease. */
    bool may_be_shared = req->key.is_set && req->route->kind == ROUTE_QUEUE &&
                         (!lease->is_granted || activity_is_cancelled(req->latch.activity));
    if (!meta_abandon_lease(&req->caller.db, lease->id, may_be_shared, err))
        return false;
    watcher_nudge(req->services->writer.leases);
    return true;
}

bool request_then(struct request *req, handler *next, void *state)
{
    req->next = next;
    req->state = state;
    return true;
}

bool reply_json(struct request *req, json_t *json)
{
    req->reply = json_keep(req->arena, json);
    return true;
}

bool reply_page(struct request *req, const char *name, json_t *items, const struct page *page)
{
    return reply_json(
        req, json_pack("{s:o, s:s?}", name, items, "next", request_next_cursor(req, page)));
}

void reply_version(struct request *req, const char *header, int64_t version)
{
    req->version_read = version;
    exchange_add_header(req->exchange, header,
                        arena_printf(req->arena, "%lld", (long long)version));
}

json_t *render_time(const struct request *req, int64_t time)
{
    return json_string(clock_format(req->arena, time));
}
