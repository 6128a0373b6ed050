/* Writes the reply to a plan, or to a request for changes. */
#ifndef TARN_API_PLAN_REPLY_H
#define TARN_API_PLAN_REPLY_H

#include "api/request.h"
#include "plan/ids.h"

struct planning {
    json_t *request; /* without its cursor */
    struct plan_query query;
    json_t *columns;
    json_t *predicate; /* NULL unless the client accepts one */
    bool accepts_predicate;
    struct plan plan;
};

struct id_sealer request_sealer(const struct request *req, int32_t table);
MUST_USE bool reply_plan(struct request *req, const struct planning *planning, struct error *err);

#endif
