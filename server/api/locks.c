#include "api/handlers.h"

#include "transaction/leases.h"

/* Only those who could change more than appends do can keep others from it. */
static bool open_tables(struct request *req, const json_t *names, struct lineage_ids *ids,
                        struct error *err)
{
    const struct table *table;
    struct table_name name;
    const char **texts;

    if (json_array_size(names) == 0 || json_array_size(names) > COMMIT_MAX_TABLES)
        return fail(err, ERR_INVALID_REQUEST, "\"tables\" names 1 to %d tables", COMMIT_MAX_TABLES);
    if (!json_read_strings(req->arena, names, "tables", &texts, err))
        return false;
    for (; *texts; texts++) {
        if (!table_name_parse(req->arena, *texts, &name, err) ||
            !access_open_table(&req->caller, &name, PRIVILEGE_ANY, &table, err) ||
            (!(table->privileges & PRIVILEGE_ALTER) &&
             !access_require(&req->caller, table, PRIVILEGE_DELETE, err)))
            return false;
        lineage_ids_add(req->arena, ids, table->lineage);
    }
    return true;
}

static bool reply_lease(struct request *req, struct lease_id id, int64_t expires_at)
{
    return reply_json(req, json_pack("{s:s, s:o}", "id", lease_id_text(req->arena, id),
                                     "expires_at", render_time(req, expires_at)));
}

/* From here on the lease is the client's. */
static bool hand_over(struct request *req)
{
    const struct lease *lease = req->lease;

    req->lease = NULL;
    return reply_lease(req, lease->id, lease->expires_at);
}

/* It runs twice: to ask, and with the lease, for a caller that has been checked again. */
bool api_lock(struct request *req, struct error *err)
{
    struct lease_request wanted = {
        .ttl = LEASE_USUAL_SECONDS, .wait = LEASE_USUAL_SECONDS, .key = req->key};
    json_t *tables;

    if (!request_read(req,
                      MEMBERS({"tables", .array = &tables, .required = true},
                              {"ttl", .integer = &wanted.ttl, .min = 1, .max = LEASE_MAX_TTL},
                              {"wait", .integer = &wanted.wait, .max = LEASE_MAX_WAIT}),
                      err))
        return false;
    if (!open_tables(req, tables, &wanted.lineages, err))
        return false;
    if (!req->lease)
        return request_ask_lease(req, &wanted, err);
    if (!lease_covers(req->lease, wanted.lineages))
        return fail(err, ERR_BUSY, "a table was replaced during the wait; try again");
    return hand_over(req);
}

bool api_renew_lock(struct request *req, struct error *err)
{
    int64_t ttl = 0, expires_at;
    struct lease_id id;

    return lease_id_parse(req->arena, request_param(req, "lock"), &id, err) &&
           request_read(req, MEMBERS({"ttl", .integer = &ttl, .min = 1, .max = LEASE_MAX_TTL}),
                        err) &&
           meta_renew_lease(&req->caller.db, id, req->caller.principal->id, ttl, &expires_at,
                            err) &&
           reply_lease(req, id, expires_at);
}

bool api_unlock(struct request *req, struct error *err)
{
    struct lease_id id;
    bool was_held;

    return lease_id_parse(req->arena, request_param(req, "lock"), &id, err) &&
           request_read(req, NO_MEMBERS, err) &&
           meta_release_lease(&req->caller.db, id, req->caller.principal->id, &was_held, err) &&
           reply_json(req, json_pack("{s:b}", "released", was_held));
}

bool api_break_lock(struct request *req, struct error *err)
{
    const struct table *table;
    bool was_held;

    return request_table(req, PRIVILEGE_ADMIN, &table, err) && request_read(req, NO_MEMBERS, err) &&
           meta_break_lease(&req->caller.db, table->lineage, &was_held, err) &&
           reply_json(req, json_pack("{s:b}", "released", was_held));
}

/* Once the release has been committed. */
bool api_wake_queue(struct request *req, struct error *err)
{
    (void)err;
    watcher_nudge(req->services->writer.leases);
    return true;
}

bool api_list_locks(struct request *req, struct error *err)
{
    struct lease_record *leases;
    const struct table *table;
    size_t count;

    if (!request_table(req, PRIVILEGE_ADMIN, &table, err) ||
        !meta_list_leases(&req->caller.db, req->arena, table->lineage, &leases, &count, err))
        return false;

    json_t *items = json_array();
    for (const struct lease_record *lease = leases; lease < leases + count; lease++)
        json_array_append_new(
            items, json_pack("{s:s, s:s, s:o*}", "principal", lease->principal, "state",
                             lease->is_granted ? "held" : "waiting", "expires_at",
                             lease->is_granted ? render_time(req, lease->expires_at) : NULL));
    return reply_json(req, json_pack("{s:o}", "locks", items));
}
