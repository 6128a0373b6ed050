/* Delta Sharing's calls on a table. Each is a plain plan, in that protocol's words. */
#include "api/handlers.h"

#include <string.h>

#include "api/plan_reply.h"
#include "sharing/hints.h"
#include "sharing/ids.h"
#include "sharing/lines.h"

#define VERSION_HEADER "Delta-Table-Version"
#define CAPABILITIES "Delta-Sharing-Capabilities"

struct sharing {
    struct plan_query query;
    struct plan plan;
    bool wants_refresh;
};

/* Whether the client's capabilities give this value, among any others, for a key. */
static bool is_capable(const struct request *req, const char *key, const char *value)
{
    const char *header = exchange_header(req->exchange, CAPABILITIES);
    const char *values = header ? strcasestr(header, key) : NULL;

    return values && strcasestr(arena_copy(req->arena, values, strcspn(values, ";")), value);
}

static bool open_table(struct request *req, const struct table **table, struct error *err)
{
    const char *text =
        arena_printf(req->arena, "%s.%s", request_param(req, "schema"), request_param(req, "name"));
    struct table_name name;

    return request_check_share(req, err) && table_name_parse(req->arena, text, &name, err) &&
           access_open_table(&req->caller, &name, PRIVILEGE_SELECT, table, err);
}

/* The protocol gains members, which a server that does not know them must pass over. */
static bool read_known(struct request *req, json_t *given, const struct member *members,
                       struct error *err)
{
    json_t *known = json_keep(req->arena, json_object());

    for (size_t i = 0; !given && i < req->param_count; i++)
        for (const struct member *m = members; m->name; m++)
            if (strcmp(m->name, req->params[i].name) == 0)
                json_object_set_new(known, m->name, json_string(req->params[i].value));
    for (const struct member *m = members; given && m->name; m++)
        json_object_set(known, m->name, json_object_get(given, m->name));
    return json_read(given && !json_is_object(given) ? given : known, members, err);
}

static bool read_point(struct request *req, const struct table *table, int64_t version,
                       const char *time, struct point *point, struct error *err)
{
    if (version >= 0 && time)
        return fail(err, ERR_INVALID_REQUEST, "give a version or a timestamp, not both");
    return history_point(&req->caller.db, req->arena, table->lineage,
                         (struct point_spec){version, time}, point, err) ||
           fail(err, ERR_INVALID_REQUEST, "a timestamp is like 2013-01-31T13:45:00Z");
}

/* The last version before a start, which the protocol counts in. */
static bool find_before(struct request *req, const struct table *table, struct point start,
                        int64_t *version, struct error *err)
{
    struct snapshot before = {MAX(start.version - 1, 0)};

    start.time--;
    if (start.has_time && !meta_read_snapshot(&req->caller.db, table->lineage, start, &before, err))
        return false;
    *version = before.version;
    return true;
}

static struct lines begin_lines(struct request *req, const struct sharing *s)
{
    bool is_delta = is_capable(req, "responseformat=", "delta") &&
                    !is_capable(req, "responseformat=", "parquet");
    int64_t version = s->query.is_feed ? s->query.from + 1 : s->plan.snapshot.version;
    struct lines lines = {{.arena = req->arena}, is_delta};

    lines_begin(&lines, s->query.table, s->plan.reader.recipe.schema, version);
    return lines;
}

static bool reply_lines(struct request *req, const struct sharing *s, struct lines *lines,
                        int64_t expires_at)
{
    const struct cursor refresh = {s->plan.snapshot.version, .request = bytes_of_text("{}")};
    bool must_end = is_capable(req, "includeendstreamaction=", "true");

    if (must_end || s->wants_refresh)
        lines_end(lines,
                  s->wants_refresh
                      ? cursor_write(request_sealer(req, s->query.table->id), req->arena, refresh)
                      : NULL,
                  expires_at);
    exchange_add_header(req->exchange, CAPABILITIES,
                        arena_printf(req->arena, "responseformat=%s%s",
                                     lines->is_delta ? "delta" : "parquet",
                                     must_end ? ";includeendstreamaction=true" : ""));
    reply_version(req, VERSION_HEADER,
                  s->query.is_feed ? s->query.from + 1 : s->plan.snapshot.version);
    exchange_reply(req->exchange, HTTP_STATUS_OK, "application/x-ndjson; charset=utf-8",
                   buf_bytes(&lines->text));
    return true;
}

/* A file has one id under either scheme. */
static bool echo_id_scheme(struct request *req, struct error *err)
{
    const char *scheme = exchange_header(req->exchange, "fileidhash");
    bool is_delta = scheme && strcasecmp(scheme, "delta") == 0;

    if (scheme && !is_delta && strcasecmp(scheme, "parquet") != 0)
        return fail(err, ERR_INVALID_REQUEST, "the header fileidhash must be parquet or delta");
    if (scheme)
        exchange_add_header(req->exchange, "fileidhash", is_delta ? "delta" : "parquet");
    return true;
}

static bool reply_files(struct request *req, const struct sharing *s, struct error *err)
{
    struct lines lines = begin_lines(req, s);
    struct lineage lineage = s->query.table->lineage;
    struct shared_file shared = {0};
    struct url_signer signer;
    const char **ids;

    if (!sharing_file_ids(&req->caller, &s->plan, &ids, err) ||
        !request_signer(req, INT64_MAX, &signer, err))
        return false;
    for (const struct planned_file *f = s->plan.files; f < s->plan.files + s->plan.count; f++) {
        struct buf url = {.arena = req->arena};
        int64_t version = f->run_count               ? f->runs->version
                          : s->plan.snapshot.is_head ? 0
                                                     : s->plan.snapshot.version;
        int64_t time = shared.committed_at;

        if (version != shared.version &&
            !meta_commit_time(&req->caller.db, lineage, version, &time, err))
            return false;
        url_sign(&signer, URL_GET, f->key, &url);
        shared = (struct shared_file){ids[f - s->plan.files],
                                      buf_string(&url),
                                      f->size,
                                      f->rows,
                                      signer.expires_at,
                                      version,
                                      time,
                                      !s->query.is_feed ? SHARED_PRESENT
                                      : f->is_deletion  ? SHARED_REMOVED
                                                        : SHARED_ADDED};
        lines_add_file(&lines, &shared);
    }
    return echo_id_scheme(req, err) && reply_lines(req, s, &lines, signer.expires_at);
}

static bool advance(struct request *req, struct error *err)
{
    struct sharing *s = req->state;

    return plan_advance(&s->plan, &req->caller, &req->latch, err) &&
           (s->plan.is_done ? reply_files(req, s, err) : request_then(req, advance, s));
}

static bool begin(struct request *req, struct sharing *s, struct error *err)
{
    if (!plan_begin(&req->services->backend, &req->caller, &s->query, &s->plan, err))
        return false;
    sharing_prepare_ids(req->arena, &s->plan);
    return request_then(req, advance, s);
}

static bool begin_changes(struct request *req, struct sharing *s, struct point start,
                          struct error *err)
{
    int64_t latest;

    s->query.is_feed = s->query.splits_commits = true;
    s->wants_refresh = false;
    if (!start.has_version && !start.has_time)
        return fail(err, ERR_INVALID_REQUEST, "give startingVersion or startingTimestamp");
    if (!meta_latest_version(&req->caller.db, &latest, err))
        return false;
    s->query.at.version = MIN(s->query.at.version, latest);
    return find_before(req, s->query.table, start, &s->query.from, err) && begin(req, s, err);
}

bool api_get_shared_version(struct request *req, struct error *err)
{
    const char *since = request_param(req, "startingTimestamp");
    const struct table *table;
    struct snapshot head;
    struct point start;

    if (!open_table(req, &table, err) || !read_point(req, table, -1, since, &start, err) ||
        !history_snapshot(&req->caller.db, table->lineage, POINT_HEAD, &head, err) ||
        (since && (!find_before(req, table, start, &head.version, err) ||
                   !meta_next_version(&req->caller.db, table->lineage, &head.version, err))))
        return false;
    reply_version(req, VERSION_HEADER, head.version);
    exchange_reply(req->exchange, HTTP_STATUS_OK, "text/plain", bytes_of_text(""));
    return true;
}

bool api_get_shared_metadata(struct request *req, struct error *err)
{
    struct sharing *s = ARENA_NEW(req->arena, struct sharing);
    const char *time = NULL;
    int64_t version = -1;

    if (!open_table(req, &s->query.table, err) ||
        !read_known(req, NULL,
                    MEMBERS({"version", .integer = &version, .max = JSON_SAFE_MAX},
                            {"timestamp", .string = &time}),
                    err) ||
        !read_point(req, s->query.table, version, time, &s->query.at, err) ||
        !plan_begin(&req->services->backend, &req->caller, &s->query, &s->plan, err))
        return false;

    struct lines lines = begin_lines(req, s);
    return reply_lines(req, s, &lines, clock_now() + req->services->url_life);
}

bool api_query_shared_table(struct request *req, struct error *err)
{
    struct sharing *s = ARENA_NEW(req->arena, struct sharing);
    const char *time = NULL, *json_hints = NULL, *token = NULL;
    int64_t version = -1, start = -1, end = -1, limit = -1;
    json_t *body, *hints = NULL;
    struct cursor refresh;

    if (!open_table(req, &s->query.table, err) || !request_json(req, &body, err) ||
        !read_known(req, body,
                    MEMBERS({"predicateHints", .array = &hints},
                            {"jsonPredicateHints", .string = &json_hints},
                            {"limitHint", .integer = &limit, .max = INT64_MAX},
                            {"version", .integer = &version, .max = JSON_SAFE_MAX},
                            {"timestamp", .string = &time},
                            {"startingVersion", .integer = &start, .max = JSON_SAFE_MAX},
                            {"endingVersion", .integer = &end, .max = INT64_MAX},
                            {"includeRefreshToken", .boolean = &s->wants_refresh},
                            {"refreshToken", .string = &token}),
                    err) ||
        (token &&
         !cursor_open(request_sealer(req, s->query.table->id), req->arena, token, &refresh, err)))
        return false;
    s->query.bind_hints = sharing_bind_hints;
    s->query.hints = body;
    if (start >= 0 && (version >= 0 || time))
        return fail(err, ERR_INVALID_REQUEST, "startingVersion goes with no version or timestamp");
    if (start >= 0)
        return read_point(req, s->query.table, end, NULL, &s->query.at, err) &&
               begin_changes(req, s, POINT_VERSION(start), err);
    if (limit >= 0 && !json_hints && json_array_size(hints) == 0)
        s->query.enough_rows = MAX(limit, 1);
    return read_point(req, s->query.table, token ? refresh.version : version, time, &s->query.at,
                      err) &&
           begin(req, s, err);
}

bool api_get_shared_changes(struct request *req, struct error *err)
{
    struct sharing *s = ARENA_NEW(req->arena, struct sharing);
    const char *start_time = NULL, *end_time = NULL;
    int64_t start_version = -1, end_version = -1;
    struct point start;

    return open_table(req, &s->query.table, err) &&
           read_known(req, NULL,
                      MEMBERS({"startingVersion", .integer = &start_version, .max = JSON_SAFE_MAX},
                              {"startingTimestamp", .string = &start_time},
                              {"endingVersion", .integer = &end_version, .max = INT64_MAX},
                              {"endingTimestamp", .string = &end_time}),
                      err) &&
           read_point(req, s->query.table, start_version, start_time, &start, err) &&
           read_point(req, s->query.table, end_version, end_time, &s->query.at, err) &&
           begin_changes(req, s, start, err);
}
