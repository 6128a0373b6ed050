/* Matches a request's method and target against the route table. */
#ifndef TARN_API_ROUTER_H
#define TARN_API_ROUTER_H

#include "api/request.h"

/* Sets the request's route and parameters. HEAD goes where GET does. */
MUST_USE bool route_find(struct request *req, struct error *err);

#endif
