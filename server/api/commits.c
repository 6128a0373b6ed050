/* POST /v1/commit. Appends alone go to the group committer; anything more is a transaction. */
#include "api/handlers.h"

#include <string.h>

#include "api/admission.h"
#include "base/log.h"
#include "base/metrics.h"
#include "transaction/transaction.h"

/* From this attempt on, a transaction settles its requirements with the tables locked. */
enum { PERSISTENT_ATTEMPT = 3, MIN_OWN_TTL = 10 };

struct commit_body {
    json_t *operations, *requirements, *labels;
    const char *message, *lock;
    bool unlock;
    int64_t wait;
};

static bool read_body(struct request *req, struct commit_body *body, struct error *err)
{
    const struct exact_body *text;

    *body = (struct commit_body){.wait = LEASE_USUAL_SECONDS};
    if (!request_exact_body(req, &text, err))
        return false;
    if (text->after_first.rest.size)
        return fail(err, ERR_INVALID_JSON, "invalid JSON at line %zu: the body has ended already",
                    text->after_first.line);
    if (!json_read(text->first ? text->first : json_keep(req->arena, json_object()),
                   MEMBERS({"operations", .array = &body->operations, .required = true},
                           {"require", .array = &body->requirements},
                           {"message", .string = &body->message},
                           {"labels", .object = &body->labels}, {"lock", .string = &body->lock},
                           {"unlock", .boolean = &body->unlock},
                           {"wait", .integer = &body->wait, .max = LEASE_MAX_WAIT}),
                   err))
        return false;
    if (body->unlock && !body->lock)
        return fail(err, ERR_INVALID_REQUEST, "\"unlock\" goes with \"lock\"");
    if (json_array_size(body->operations) + json_array_size(body->requirements) >
        COMMIT_MAX_OPERATIONS)
        return fail(err, ERR_TOO_LARGE, "a commit has at most %d operations and requirements",
                    COMMIT_MAX_OPERATIONS);
    return json_array_size(body->operations) > 0 ||
           fail(err, ERR_INVALID_REQUEST, "\"operations\" cannot be empty");
}

static bool only_appends(const struct commit_body *body)
{
    for (size_t i = 0; i < json_array_size(body->operations); i++) {
        const json_t *op = json_object_get(json_array_get(body->operations, i), "op");

        if (json_is_string(op) && strcmp(json_string_value(op), "append") != 0)
            return false;
    }
    return !body->lock && json_array_size(body->requirements) == 0;
}

/* Gives the array that the operations' results go into. */
static json_t *begin_reply(struct request *req)
{
    reply_json(req, json_pack("{s:i, s:[]}", "version", 0, "results"));
    return json_object_get(req->reply, "results");
}

static bool draft_operation(struct draft *draft, json_t *operation, struct error *err)
{
    struct append append = {0};
    const struct table *table;
    struct table_name name;
    const char *op;

    return operation_read_head(draft->caller->arena, &operation, &op, &name, err) &&
           json_read(operation, MEMBERS(APPEND_MEMBERS(append)), err) &&
           access_open_table(draft->caller, &name, PRIVILEGE_APPEND, &table, err) &&
           append_add(draft, table, &append, err);
}

static bool commit_appends(struct request *req, const struct commit_body *body, struct error *err)
{
    struct draft *draft = draft_new(&req->services->writer, &req->caller, &req->latch);
    json_t *results = begin_reply(req), *operation;
    size_t i;

    if (!commit_annotate(&draft->commit, req->arena, body->message, body->labels, err))
        return false;
    append_look_ahead(draft, body->operations);
    json_array_foreach (body->operations, i, operation) {
        int64_t rows_before = draft->rows;

        draft->context = arena_printf(req->arena, "operations[%zu]", i);
        if (!draft_operation(draft, operation, err))
            return fail_within(err, "%s", draft->context);
        json_array_append_new(results, operation_result(draft->rows - rows_before, 0));
    }
    return request_then(req, api_submit_draft, draft);
}

static bool run_transaction(struct request *req, const struct commit_body *body,
                            struct transaction *tx, struct error *err)
{
    struct commit *commit = &tx->draft->commit;
    json_t *results = begin_reply(req), *operation;
    size_t i;

    commit->key = req->key;
    commit->reply = req->reply;
    if (!commit_annotate(commit, req->arena, body->message, body->labels, err) ||
        !transaction_require(tx, body->requirements, err))
        return false;
    append_look_ahead(tx->draft, body->operations);
    json_array_foreach (body->operations, i, operation)
        if (!transaction_apply(tx, operation, results, err))
            return fail_within(err, "operations[%zu]", i);
    /* Publishing checks the grants again, but knows nothing of tokens. */
    if (tx->draft->latch->awaited == ACTIVITY_AWAITS_WORKER && !request_confirm_caller(req, err))
        return false;
    if (!transaction_publish(tx, err))
        return false;
    counter_add(COUNTER_COMMITS, 1);
    json_object_set_new(req->reply, "version", json_integer(commit->version));
    if (tx->unlocks)
        watcher_nudge(req->services->writer.leases);
    return true;
}

/* The lease lasts long enough for the work that has just been lost, a few times over. */
static bool queue_for_turn(struct request *req, const struct commit_body *body,
                           const struct transaction *tx, int64_t micros, struct error *err)
{
    struct lease_request wanted = {transaction_contested(tx),
                                   MIN(MIN_OWN_TTL + 3 * micros / SECOND, LEASE_MAX_TTL),
                                   body->wait};

    if (wanted.lineages.count == 0 || ++req->attempts >= REQUEST_MAX_ATTEMPTS)
        return false;
    counter_add(COUNTER_COMMITS_QUEUED, 1);
    return request_ask_lease(req, &wanted, err);
}

/* A table that has changed under two attempts is as good as contested. */
static bool was_in_anothers_way(const struct request *req, enum error_code code)
{
    return code == ERR_LOST_RACE || code == ERR_LOCKED || (code == ERR_STALE && req->attempts > 0);
}

/* What was in the way may be this very request, sent again under its key. */
static bool was_replayed(struct request *req)
{
    struct error err;

    req->reply = NULL;
    if (!request_recall(req, &err))
        log_event(LOG_WARNING, "key_not_recalled", log_text("cause", err.detail));
    return req->reply != NULL;
}

static bool transact(struct request *req, struct transaction *tx, struct error *err)
{
    const struct commit_body *body = req->state;
    const struct lease *own = req->lease;
    int64_t started_at = clock_monotonic();
    struct lease_id lock;

    if (body->lock && !lease_id_parse(req->arena, body->lock, &lock, err))
        return false;
    tx->lease = body->lock ? &lock : own ? &own->id : NULL;
    tx->lease_is_clients = body->lock != NULL;
    tx->unlocks = body->unlock;
    tx->is_persistent = req->attempts >= PERSISTENT_ATTEMPT;
    if (run_transaction(req, body, tx, err))
        return true;
    db_release(&req->caller.db);
    if (was_replayed(req))
        return true;
    if (!body->lock && was_in_anothers_way(req, err->code))
        return queue_for_turn(req, body, tx, clock_monotonic() - started_at, err);
    return false;
}

static bool transact_in_slot(struct request *req, struct error *err)
{
    struct transaction *tx = transaction_new(&req->services->writer, &req->caller);

    transaction_take_slot(tx, req->services->transaction_slots);

    bool ok = transact(req, tx, err);
    transaction_free_slot(tx);
    req->latch.pool = req->services->tasks; /* these threads have a connection only with a slot */
    return ok;
}

bool api_commit(struct request *req, struct error *err)
{
    struct commit_body *body = ARENA_NEW(req->arena, struct commit_body);

    if (!read_body(req, body, err))
        return false;
    req->entry.table =
        json_string_value(json_object_get(json_array_get(body->operations, 0), "table"));
    if (only_appends(body))
        return commit_appends(req, body, err);
    if (req->caller.optimistic)
        return fail(err, ERR_UNCONFIRMED, "a transaction needs fresh access");
    req->latch.pool = req->services->transactions;
    req->latch.resume.owner = (uint32_t)req->caller.principal->id;
    return request_then(req, transact_in_slot, body);
}
