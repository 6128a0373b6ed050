/* One attempt at a request: authenticate, then replay or call the route's handler. */
#ifndef TARN_API_ATTEMPT_H
#define TARN_API_ATTEMPT_H

#include "api/request.h"

/* A handler starts over with request_then(req, request_attempt). */
handler request_attempt;

#endif
