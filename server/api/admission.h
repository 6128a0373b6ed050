/* What a request must show before it is given memory and time, and again after it has waited. */
#ifndef TARN_API_ADMISSION_H
#define TARN_API_ADMISSION_H

#include "api/request.h"

#define ACT_AS_HEADER "Tarn-Act-As"

/* The first step. It routes, sets the deadline, and gets the body; then the request is attempted.
 */
handler request_admit;
/* Sets the caller's keys and, where the route needs a token, its principal. */
MUST_USE bool request_authenticate(struct request *req, struct error *err);
/* Whether the token still holds, and any right to act as another. It leaves the caller as it is. */
MUST_USE bool request_confirm_caller(struct request *req, struct error *err);

#endif
