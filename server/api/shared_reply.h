/* Sees a plan or a feed through its waits, and writes Delta Sharing's reply to it. */
#ifndef TARN_API_SHARED_REPLY_H
#define TARN_API_SHARED_REPLY_H

#include "api/request.h"
#include "read/plan.h"

#define SHARED_VERSION_HEADER "Delta-Table-Version"

struct shared_reply {
    struct continuation continuation;
    struct planning planning;
    bool wants_refresh_token;
};

/* Fill in the query and call read_plan. Then request_continue replies with the files. */
struct shared_reply *shared_reply_new(struct request *req);
/* In place of request_continue, this replies at once, without files. Always true. */
bool reply_shared_metadata(struct request *req, const struct shared_reply *reply);

#endif
