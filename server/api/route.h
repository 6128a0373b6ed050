/* One entry of the route table, which is in routes.c. */
#ifndef TARN_API_ROUTE_H
#define TARN_API_ROUTE_H

#include "base/error.h"

struct request;

/* A step of a request. It replies, or names the next step, or fails. */
typedef bool handler(struct request *req, struct error *err);

enum route_kind {
    ROUTE_PUBLIC,  /* needs no token */
    ROUTE_SIGNED,  /* its URL is the credential */
    ROUTE_GATEWAY, /* it is signed as a request to S3 is, with keys that stand for a token */
    ROUTE_READ,
    ROUTE_PLAN,   /* a read that begins with read_plan, and is tried optimistically first */
    ROUTE_CHANGE, /* runs in one transaction with its idempotency key, and replies without a wait */
    ROUTE_QUEUE,  /* may wait for its turn, and makes its own use of the key */
    ROUTE_APPEND  /* makes a commit, and is tried optimistically first */
};

struct route {
    const char *action; /* its operationId, and its name in the audit log */
    const char *method,
        *path; /* {name} stands for a segment, and a last {name*} for all the rest */
    enum route_kind kind;
    handler *handle;
    bool creates;        /* it answers 201 */
    bool is_silent;      /* it answers 204, whatever its reply */
    bool manages;        /* it is about access itself, so nobody may act as another on it */
    bool previews;       /* an admin may act as anyone on it */
    bool ignores_branch; /* it is about branches, so a client may send it while on one */
    bool is_everywhere;  /* a daemon serves it whatever its roles */
    const char *query; /* the parameters that it takes, each followed by a space, or "*" for any */
    handler *admit;    /* checks a signed URL before a large body is read */
    handler *finish;   /* adds to the reply what must not be stored for a replay */
};

#endif
