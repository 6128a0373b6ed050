/* Delta Sharing's listings. The catalog is one share, and namespaces are its schemas. */
#ifndef TARN_API_SHARES_H
#define TARN_API_SHARES_H

#include "api/request.h"

/* Refuses a path whose {share} is not that one. */
MUST_USE bool request_check_share(const struct request *req, struct error *err);

#endif
