#include "transaction/leases.h"

#include <assert.h>
#include <string.h>

#include "base/clock.h"

/* A lease that is next waits at least this long, so that a commit in flight does not refuse it. */
#define COMMIT_TIME (2 * SECOND)

bool leases_poll(struct db *db, struct arena *scratch, struct watch **watches, size_t count,
                 struct error *err)
{
    struct lease_id *ids = ARENA_ARRAY(scratch, struct lease_id, count);
    struct lease_state *states;
    size_t state_count;

    for (size_t i = 0; i < count; i++) {
        ids[i] = CONTAINER_OF(watches[i], struct lease, watch)->id;
        watches[i]->is_over = true; /* unless it is still in the queue */
    }
    if (!meta_grant_leases(db, scratch, ids, count, &states, &state_count, err))
        return false;
    for (const struct lease_state *state = states; state < states + state_count; state++) {
        struct lease *lease = CONTAINER_OF(watches[state->index], struct lease, watch);

        lease->watch.is_over = state->is_granted;
        lease->is_granted = state->is_granted;
        lease->expires_at = state->expires_at;
        lease->is_next = state->is_next;
    }
    return true;
}

bool lease_ask(struct watcher *watcher, struct caller *caller, struct lease_request *request,
               struct lease *lease, struct latch *latch, struct error *err)
{
    const struct idempotency *key = &request->key;
    struct watch *watch = &lease->watch;

    static_assert(sizeof(lease->id) <= sizeof(key->key), "a key's digest can serve as an id");
    assert(request->lineages.count > 0);
    *lease = (struct lease){.watch.deadline = clock_monotonic() + request->wait * SECOND,
                            .lineages = request->lineages};
    if (key->is_set)
        memcpy(&lease->id, &key->key, sizeof(lease->id));
    else
        random_fill(&lease->id, sizeof(lease->id));
    if (!meta_queue_lease(&caller->db, lease->id, caller->principal->id, request->lineages,
                          request->ttl, key->is_set ? &key->request : NULL, err))
        return false;
    if (!leases_poll(&caller->db, caller->arena, &watch, 1, err))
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

bool lease_covers(const struct lease *lease, struct lineage_ids lineages)
{
    return lease->lineages.count == lineages.count &&
           memcmp(lease->lineages.items, lineages.items,
                  lineages.count * sizeof(*lineages.items)) == 0;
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
