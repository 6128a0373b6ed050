#include "transaction/leases.h"

#include <string.h>

#include "base/clock.h"

/* Even with no wait, a compaction that is being committed is no reason to refuse a lease. */
#define COMMIT_TIME (2 * SECOND)

bool leases_poll(struct db *db, struct watch **watches, size_t count, struct error *err)
{
    struct param_array ids = param_array_new(db->arena, SQL_BYTEA);
    struct row rows;

    for (size_t i = 0; i < count; i++) {
        param_array_add(&ids, param_bytea(BYTES_OF(((struct lease *)watches[i])->id)));
        watches[i]->is_over = true; /* unless it is still in the queue */
    }
    if (!db_query(db, "SELECT * FROM grant_leases($1)", PARAMS(param_array(&ids)), &rows, err))
        return false;
    while (row_next(&rows)) {
        struct lease *lease = (struct lease *)watches[row_bigint(&rows)];

        lease->watch.is_over = lease->is_granted = row_boolean(&rows);
        lease->expires_at = row_time(&rows);
        lease->is_next = row_boolean(&rows);
    }
    return true;
}

bool lease_ask(struct watcher *watcher, struct caller *caller, struct lease_request *request,
               struct lease *lease, struct latch *latch, struct error *err)
{
    const struct idempotency *key = &request->key;
    struct watch *watch = &lease->watch;

    *lease = (struct lease){.watch.deadline = clock_monotonic() + request->wait * SECOND,
                            .tables = param_array(&request->tables).bytes};
    if (key->is_set)
        memcpy(&lease->id, &key->key, sizeof(lease->id));
    else
        random_fill(&lease->id, sizeof(lease->id));
    if (!db_query(&caller->db, "SELECT queue_lease($1, $2, $3, $4, $5)",
                  PARAMS(param_bytea(BYTES_OF(lease->id)), param_integer(caller->principal->id),
                         param_array(&request->tables), param_integer((int32_t)request->ttl),
                         param_if(key->is_set, param_bytea(BYTES_OF(key->request)))),
                  NULL, err) ||
        !leases_poll(&caller->db, &watch, 1, err))
        return false;
    if (lease->is_next)
        watch->deadline = MAX(watch->deadline, clock_monotonic() + COMMIT_TIME);
    if (!watch->is_over && (request->wait > 0 || lease->is_next))
        watcher_add(watcher, watch, latch, ACTIVITY_AWAITS_LOCK);
    return true;
}

bool lease_result(const struct lease *lease, struct error *err)
{
    if (lease->is_granted)
        return true;
    if (lease->watch.error.code) {
        *err = lease->watch.error;
        return false;
    }
    if (clock_monotonic() < lease->watch.deadline)
        return fail(err, ERR_UNAVAILABLE, "the wait for a lock was cut short; try again");
    return fail(err, ERR_LOCKED,
                "another writer held a lock on the table for longer than you would \"wait\"");
}

bool lease_abandon(struct db *db, struct lease_id id, bool keeps_granted, struct error *err)
{
    return db_query(db, "DELETE FROM leases WHERE id = $1 AND NOT ($2 AND is_granted)",
                    PARAMS(param_bytea(BYTES_OF(id)), param_boolean(keeps_granted)), NULL, err);
}

bool lease_renew(struct caller *caller, struct lease_id id, int64_t ttl, int64_t *expires_at,
                 struct error *err)
{
    struct row row;

    if (!db_query_row(&caller->db, "SELECT renew_lease($1, $2, $3)",
                      PARAMS(param_bytea(BYTES_OF(id)), param_integer(caller->principal->id),
                             param_if(ttl > 0, param_integer((int32_t)ttl))),
                      &row, err))
        return false;
    *expires_at = row_time(&row);
    return true;
}

bool lease_release(struct caller *caller, struct lease_id id, bool *was_held, struct error *err)
{
    struct row row;

    if (!db_query(&caller->db,
                  "DELETE FROM leases WHERE id = $1 AND principal_id = $2"
                  " RETURNING is_granted AND expires_at > clock_timestamp()",
                  PARAMS(param_bytea(BYTES_OF(id)), param_integer(caller->principal->id)), &row,
                  err))
        return false;
    *was_held = row_next(&row) && row_boolean(&row);
    return true;
}

const char *lease_id_text(struct arena *arena, struct lease_id id)
{
    struct buf text = {.arena = arena};

    buf_hex(&text, BYTES_OF(id));
    return buf_string(&text);
}

bool lease_id_parse(struct arena *arena, const char *text, struct lease_id *id, struct error *err)
{
    struct bytes bytes;

    if (!hex_decode(arena, bytes_of_text(text), &bytes) || bytes.size != sizeof(*id))
        return fail(err, ERR_INVALID_REQUEST, "\"%.60s\" is not the id of a lock", text);
    memcpy(id, bytes.data, sizeof(*id));
    return true;
}

bool leases_list(struct caller *caller, const struct table *table, struct lease_record **leases,
                 size_t *count, struct error *err)
{
    struct row rows;

    if (!db_query(&caller->db,
                  "SELECT (SELECT name FROM principals WHERE id = principal_id), is_granted,"
                  " expires_at FROM leases WHERE $1 = ANY (tables) AND expires_at > now()"
                  " ORDER BY is_granted DESC, turn",
                  PARAMS(param_integer(table->id)), &rows, err))
        return false;
    *count = row_count(&rows);
    *leases = ARENA_ARRAY(caller->arena, struct lease_record, *count);
    for (struct lease_record *lease = *leases; row_next(&rows); lease++) {
        lease->principal = row_text(&rows);
        lease->is_granted = row_boolean(&rows);
        lease->expires_at = row_time(&rows);
    }
    return true;
}

bool leases_break(struct caller *caller, const struct table *table, bool *was_held,
                  struct error *err)
{
    struct row row;

    if (!db_query(&caller->db,
                  "DELETE FROM leases WHERE $1 = ANY (tables) AND is_granted"
                  " RETURNING expires_at > now()",
                  PARAMS(param_integer(table->id)), &row, err))
        return false;
    *was_held = row_next(&row) && row_boolean(&row);
    return true;
}
