/* Where a bucket is, and signed requests to it, on libcurl. Safe on any thread. */
#ifndef TARN_STORE_BUCKET_H
#define TARN_STORE_BUCKET_H

#include <pthread.h>

#include "store/driver.h"
#include "store/sigv4.h"
#include "store/xml.h"

struct bucket {
    const char *origin, *public_origin; /* for the daemon, and for its clients */
    const char *path;                   /* the bucket's own, which ends with a slash */
    const char *prefix;                 /* empty, or ending with a slash */
    const char *objects;                /* the two together, escaped */
    const char *region;
    struct credential_source *credentials;

    /* Handles that are not in use, with their open connections. */
    pthread_mutex_t lock;
    void *idle[128];
    size_t idle_count;

    /* How the latest tries went, whichever calls made them. */
    _Atomic int64_t failing_since; /* monotonic; 0 unless they were all worth repeating */
    _Atomic bool is_unreachable;
    _Atomic bool is_versioned; /* it has been seen to be */
};

MUST_USE bool bucket_open(struct arena *arena, const struct store_settings *settings,
                          struct bucket **bucket, struct error *err);

/* How long a try may go without progress before it is given up for another. */
enum pace {
    PACE_USUAL,
    PACE_QUICK, /* a read or a small write, which S3 begins to answer in tens of milliseconds */
    PACE_SLOW   /* S3 may work for minutes, and sends only a space now and then */
};

struct bucket_call {
    const char *method;
    const char *name;  /* below the prefix; NULL for the bucket itself */
    const char *query; /* as sigv4.h wants it */
    const char *header;
    const struct payload *payload;
    const char *permission; /* what a refusal tells the operator to grant */
    enum pace pace;
    bool writes_once;
    bool wants_xml;
    bool is_cleanup; /* it is tried just once, even for a request that has been cancelled */
    const int *into; /* a file for a successful reply's body */

    bool was_repeated; /* an earlier try may have done the work */
    struct bucket_reply {
        long status; /* 0 if there was no whole reply */
        struct buf body;
        struct xml xml;
        int64_t total;             /* the object's size from a Content-Range, or -1 */
        const char *etag, *region; /* from headers; "" if absent */
        bool is_delete_marker;
    } reply;
};

/*
 * Repeats what may pass, with growing pauses, unless the thread's activity is cancelled. A missing
 * object or upload is ERR_NOT_FOUND, and one that has been written ERR_ALREADY_WRITTEN.
 */
MUST_USE bool bucket_call(struct bucket *bucket, struct arena *arena, struct bucket_call *call,
                          struct error *err);

/* The two halves of one try. Each sets `*may_pass` if it fails in a way that another try may not.
 */

/* Sends the request and fills in the reply. `tries` counts from 1. */
MUST_USE bool bucket_transfer(struct bucket *bucket, struct arena *arena, struct bucket_call *call,
                              int tries, bool *may_pass, struct error *err);
/* Parses the reply, and turns a refusal into an error that names the cure. */
MUST_USE bool bucket_judge(const struct bucket *bucket, struct bucket_call *call, bool *may_pass,
                           struct error *err);

#endif
