/* Taking, renewing, releasing and listing locks. */
#include "api/handlers.h"

#include "api/attempt.h"
#include "write/locks.h"

static bool reply_lock(struct request *req, struct held_lock lock)
{
    return reply_json(req, json_pack("{s:s, s:o}", "id", lock.id, "expires_at",
                                     render_time(req, lock.expires_at)));
}

static bool after_queueing(struct request *req, struct error *err)
{
    if (!write_check_lease(&req->write, err))
        return false;
    return request_then(req, request_attempt);
}

bool api_lock(struct request *req, struct error *err)
{
    struct lock_request wanted = {.ttl = LEASE_USUAL_SECONDS, .wait = LEASE_USUAL_SECONDS};
    struct held_lock lock;
    json_t *tables;

    if (!request_read(req,
                      MEMBERS({"tables", .array = &tables, .required = true},
                              {"ttl", .integer = &wanted.ttl, .min = 1, .max = LEASE_MAX_TTL},
                              {"wait", .integer = &wanted.wait, .max = LEASE_MAX_WAIT}),
                      err))
        return false;
    wanted.tables = tables;
    if (!write_lock(&req->write, &wanted, &lock, err))
        return false;
    if (!lock.id)
        return request_then(req, after_queueing);
    return reply_lock(req, lock);
}

bool api_renew_lock(struct request *req, struct error *err)
{
    struct held_lock lock;
    struct lease_id id;
    int64_t ttl = 0;

    if (!lock_id_parse(req->arena, request_param(req, "lock"), &id, err))
        return false;
    if (!request_read(req, MEMBERS({"ttl", .integer = &ttl, .min = 1, .max = LEASE_MAX_TTL}), err))
        return false;
    if (!write_renew_lock(&req->caller, id, ttl, &lock, err))
        return false;
    return reply_lock(req, lock);
}

bool api_unlock(struct request *req, struct error *err)
{
    struct lease_id id;
    bool was_held;

    if (!lock_id_parse(req->arena, request_param(req, "lock"), &id, err))
        return false;
    if (!request_read(req, NO_MEMBERS, err))
        return false;
    if (!write_unlock(&req->caller, id, &was_held, err))
        return false;
    return reply_json(req, json_pack("{s:b}", "released", was_held));
}

bool api_break_lock(struct request *req, struct error *err)
{
    const struct table *table;
    bool was_held;

    if (!request_table(req, PRIVILEGE_ADMIN, &table, err))
        return false;
    if (!request_read(req, NO_MEMBERS, err))
        return false;
    if (!write_break_lock(&req->caller, table, &was_held, err))
        return false;
    return reply_json(req, json_pack("{s:b}", "released", was_held));
}

bool api_wake_queue(struct request *req, struct error *err)
{
    (void)err;
    write_wake_lock_queue(&req->write);
    return true;
}

static json_t *render(const struct request *req, const struct lease_record *lock)
{
    if (!lock->is_granted)
        return json_pack("{s:s, s:s}", "principal", lock->principal, "state", "waiting");
    return json_pack("{s:s, s:s, s:o}", "principal", lock->principal, "state", "held", "expires_at",
                     render_time(req, lock->expires_at));
}

bool api_list_locks(struct request *req, struct error *err)
{
    struct lease_record *locks;
    const struct table *table;
    size_t count;

    if (!request_table(req, PRIVILEGE_ADMIN, &table, err))
        return false;
    if (!write_list_locks(&req->caller, table, &locks, &count, err))
        return false;

    json_t *items = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(items, render(req, &locks[i]));
    return reply_json(req, json_pack("{s:o}", "locks", items));
}
