/* The route table. proto/openapi.yaml describes each entry, and a test holds the two together. */
#ifndef TARN_API_ROUTES_H
#define TARN_API_ROUTES_H

#include "api/request.h"

enum route_kind {
    ROUTE_PUBLIC, /* needs no token */
    ROUTE_SIGNED, /* its URL is the credential */
    ROUTE_READ,
    ROUTE_CHANGE, /* runs in one transaction, with its idempotency key */
    ROUTE_QUEUE,  /* may wait for its turn, and makes its own use of the key */
    ROUTE_APPEND  /* goes through the committer, and is tried optimistically first */
};

struct route {
    const char *action; /* its operationId, and its name in the audit log */
    const char *method, *path;
    enum route_kind kind;
    handler *handle;
    bool creates;      /* it answers 201 */
    bool manages;      /* it is about access itself, so nobody may act as another on it */
    bool previews;     /* an admin may act as anyone on it */
    const char *query; /* the parameters that it takes, each followed by a space */
    handler *admit;    /* checks a signed URL before a large body is read */
    handler *finish;   /* adds to the reply what must not be stored for a replay */
};

/* Sets the request's route and parameters. HEAD goes where GET does. */
MUST_USE bool route_find(struct request *req, struct error *err);

/* For what is kept by route. NULL, which stands for no route, has the last number. */
enum { ROUTE_NUMBERS = 96 };
size_t route_number(const struct route *route);
const struct route *route_by_number(size_t number);

#endif
