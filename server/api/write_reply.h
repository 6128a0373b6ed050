/* Sees an append or a commit through its waits, and replies with its result. */
#ifndef TARN_API_WRITE_REPLY_H
#define TARN_API_WRITE_REPLY_H

#include "api/request.h"
#include "write/commit.h"

struct write_reply {
    struct continuation continuation;
    struct pending_write pending;
};

/* Begin `pending` with an entry point of write/commit.h, and then call request_continue. */
struct write_reply *write_reply_new(struct request *req);

#endif
