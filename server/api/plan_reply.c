/* As text, not as a tree: a plan can hold a hundred thousand files. */
#include "api/plan_reply.h"

enum { FILE_BYTES = 128 }; /* of a usual entry, besides its URL */

struct id_sealer request_sealer(const struct request *req, int32_t table)
{
    return (struct id_sealer){&req->caller.secrets.seal, req->caller.principal->id, table};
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

static void write_change(const struct planned_file *file, struct buf *out)
{
    buf_printf(out, ",\"change\":\"%s\",\"commits\":", file->is_deletion ? "delete" : "insert");
    for (size_t i = 0; i < file->run_count; i++)
        buf_printf(out, "%c{\"version\":%lld,\"rows\":%lld}", i ? ',' : '[',
                   (long long)file->runs[i].version, (long long)file->runs[i].rows);
    buf_byte(out, ']');
}

static void write_files(struct request *req, const struct plan *plan,
                        const struct url_signer *signer, struct buf *out)
{
    json_t *places = json_keep(req->arena, json_object());
    struct buf mappings = {.arena = req->arena};

    buf_reserve(out, plan->count * (FILE_BYTES + url_size(signer, req->arena)));
    buf_text(out, ",\"files\":[");
    for (size_t i = 0; i < plan->count; i++) {
        const struct planned_file *file = &plan->files[i];

        buf_text(out, i ? ",{\"id\":\"" : "{\"id\":\"");
        file_id_write(request_sealer(req, plan->reader.recipe.lineage.relation_id),
                      &plan->reader.visibility, file, out);
        buf_text(out, "\",\"url\":\"");
        url_sign(signer, URL_GET, file->key, out);
        buf_text(out, "\",\"size\":");
        buf_integer(out, file->size);
        buf_text(out, ",\"rows\":");
        buf_integer(out, file->rows);
        if (file->mapping)
            buf_printf(out, ",\"mapping\":%zu", place_mapping(&mappings, places, file->mapping));
        if (file->deleted.size) {
            buf_text(out, ",\"deleted\":\"");
            buf_base64(out, file->deleted);
            buf_byte(out, '"');
        }
        if (file->run_count)
            write_change(file, out);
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
    buf_json_string(out, cursor_write(request_sealer(req, plan->reader.recipe.lineage.relation_id),
                                      req->arena,
                                      (struct cursor){plan->snapshot.version, plan->next_position,
                                                      buf_bytes(&request)}));
}

bool reply_plan(struct request *req, const struct planning *planning, struct error *err)
{
    struct buf out = {.arena = req->arena};
    struct url_signer signer;

    if (!request_signer(req, INT64_MAX, &signer, err)) /* only now: extracts may have taken long */
        return false;
    req->version_read = planning->plan.snapshot.version;
    buf_printf(&out, "{\"version\":%lld,\"schema_version\":%d,\"columns\":",
               (long long)planning->plan.snapshot.version, planning->plan.snapshot.schema_version);
    buf_json(&out, planning->columns);
    if (planning->predicate) {
        buf_text(&out, ",\"predicate\":");
        buf_json(&out, planning->predicate);
    }
    write_files(req, &planning->plan, &signer, &out);
    write_next(req, planning, &out);
    buf_printf(&out, ",\"expires_at\":\"%s\"}\n", clock_format(req->arena, signer.expires_at));
    exchange_reply(req->exchange, HTTP_STATUS_OK, "application/json", buf_bytes(&out));
    return true;
}
