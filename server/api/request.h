/* What a handler has: the request's parts, the caller, and ways to reply or to wait. */
#ifndef TARN_API_REQUEST_H
#define TARN_API_REQUEST_H

#include "access/audit.h"
#include "api/registry.h"
#include "base/budget.h"
#include "base/json_exact.h"
#include "commit/draft.h"
#include "http/exchange.h"
#include "maintain/scheduler.h"
#include "plan/plan.h"
#include "store/url.h"
#include "transaction/leases.h"

#define MAX_JSON_BYTES (16 * MIB)

/* Everything that outlives a request. */
struct services {
    struct db_pool *database;
    struct catalog *catalog;
    struct recent_access recent;
    struct task_pool *tasks;
    struct task_pool *transactions; /* they block, so they have threads of their own */
    sem_t *transaction_slots;
    struct watcher *versions; /* for long polls */
    struct budget *budget;
    struct registry *registry;
    const struct store *store;
    struct vault *vault;
    struct oidc *oidc; /* or NULL */
    struct audit *audit;
    struct backend backend;
    struct writer writer;
    struct scheduler *scheduler;
    const char *public_url; /* NULL to go by the Host header */
    const char *scheme, *listen_address;
    int64_t url_life, upload_life, request_life;
};

/* A body that may hold rows. */
struct exact_body {
    struct json_reader all, after_first;
    json_t *first; /* NULL if it is empty; not to be changed, since the next attempt needs it */
};

struct request;

typedef bool handler(struct request *req, struct error *err);

struct request {
    struct arena *arena;
    const struct services *services;
    struct exchange *exchange;
    const struct route *route;
    struct header *params; /* of the path and the query, decoded */
    size_t param_count;
    struct caller caller;
    struct idempotency key;
    struct registry_entry entry;
    struct error body_failure;

    /*
     * A handler that has handed work to `latch` names the one to go on with, and returns true.
     * That one runs on the latch's pool.
     */
    struct latch latch;
    handler *next;
    void *state;

    /* These last from one attempt to the next. */
    int attempts; /* that have failed */
    json_t *json_body;
    const struct exact_body *exact_body;
    struct lease *lease; /* asked for; it is given up before the reply, unless this is NULL again */
    bool has_polled;

    json_t *reply;
    int64_t version_read; /* of a plan, for the audit log */
};

enum { MAX_PAGE_SIZE = 10000, REQUEST_MAX_ATTEMPTS = 10 };

/* The step that authenticates and calls the route's handler. Going back to it starts afresh. */
handler request_attempt;

/* NULL if the query lacks it. */
const char *request_param(const struct request *req, const char *name);
MUST_USE bool request_flag(const struct request *req, const char *name, bool *value,
                           struct error *err);
/* The body as JSON, whatever its Content-Type. An empty one is `{}`. Do not change it. */
MUST_USE bool request_json(struct request *req, json_t **body, struct error *err);
MUST_USE bool request_exact_body(struct request *req, const struct exact_body **body,
                                 struct error *err);
MUST_USE bool request_read(struct request *req, const struct member *members, struct error *err);
/* These go by the path's {table}. */
MUST_USE bool request_table_name(struct request *req, struct table_name *name, struct error *err);
MUST_USE bool request_table(struct request *req, unsigned needed, const struct table **table,
                            struct error *err);
MUST_USE bool request_page(struct request *req, struct page *page, struct error *err);
MUST_USE bool request_page_at(struct request *req, const char *cursor, size_t size,
                              struct page *page, struct error *err);
/* NULL after the last page. */
const char *request_next_cursor(const struct request *req, const struct page *page);
/* The bearer token, or NULL. */
const char *request_token(const struct request *req);
/* Where the client reaches this daemon, like http://127.0.0.1:7070. */
const char *request_origin(const struct request *req);
/* For URLs that last as long as usual, but not past `limit`. */
MUST_USE bool request_signer(const struct request *req, int64_t limit, struct url_signer *signer,
                             struct error *err);
/* Sets the reply, if one is stored under the request's idempotency key. */
MUST_USE bool request_recall(struct request *req, struct error *err);

/* Gives up any lease that the request has, and joins the queue for another. */
MUST_USE bool request_ask_lease(struct request *req, struct lease_request *wanted,
                                struct error *err);
MUST_USE bool request_drop_lease(struct request *req, struct error *err);

/* Each is true, for `return reply_json(...)`. They take over the reference. */
bool request_then(struct request *req, handler *next, void *state);
bool reply_json(struct request *req, json_t *json);
bool reply_page(struct request *req, const char *name, json_t *items, const struct page *page);
/* Gives the version that was read, in a header and to the audit log. */
void reply_version(struct request *req, const char *header, int64_t version);
json_t *render_time(const struct request *req, int64_t time);

#endif
