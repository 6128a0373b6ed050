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
    void *idle[64];
    size_t idle_count;
};

MUST_USE bool bucket_open(struct arena *arena, const struct store_settings *settings,
                          struct bucket **bucket, struct error *err);

struct bucket_call {
    const char *method;
    const char *name;  /* below the prefix; NULL for the bucket itself */
    const char *query; /* as sigv4.h wants it */
    const char *header;
    const struct payload *payload;
    bool writes_once;
    bool wants_xml;
    const int *into; /* a file for a successful reply's body */

    /* The reply. */
    long status;
    struct buf body;
    struct xml xml;
    int64_t total;     /* the object's size, if that had a Content-Range */
    bool was_repeated; /* an earlier try may have done the work */
};

/*
 * Repeats what may pass, with growing pauses, for a few seconds. A missing object or upload is
 * ERR_NOT_FOUND, and one that has been written ERR_ALREADY_WRITTEN.
 */
MUST_USE bool bucket_call(struct bucket *bucket, struct arena *arena, struct bucket_call *call,
                          struct error *err);

#endif
