/* The S3 driver's state: where its bucket is, and what all requests to it share. Thread-safe. */
#ifndef TARN_STORE_BUCKET_H
#define TARN_STORE_BUCKET_H

#include <curl/curl.h>
#include <pthread.h>

#include "store/credentials.h"
#include "store/driver.h"

struct bucket {
    struct store store;

    /* These never change once the bucket is open. */
    const char *origin, *public_origin; /* for the daemon, and for its clients */
    const char *path;                   /* the bucket's own, which ends with a slash */
    const char *prefix;                 /* empty, or ending with a slash */
    const char *objects_path;           /* the path and the prefix together, escaped */
    const char *region;
    struct credential_source *credentials;

    /* Handles that are not in use, with their open connections. */
    pthread_mutex_t lock;
    CURL *idle[128];
    size_t idle_count;

    /* What the latest tries have shown, whichever threads made them. */
    _Atomic int64_t
        failing_since;           /* monotonic: since when every try has failed transiently, or 0 */
    _Atomic bool is_unreachable; /* the last try got no reply */
    _Atomic bool is_versioned;   /* a delete has left a delete marker */
};

/* Reads the settings. It sends nothing to the bucket. */
MUST_USE bool bucket_open(struct arena *arena, const struct store_settings *settings,
                          struct bucket **bucket, struct error *err);
struct bucket *bucket_of(const struct store *store);
/* The query parameter that narrows a listing to the names that begin with `name`. */
const char *bucket_prefix_query(const struct bucket *bucket, struct arena *arena, const char *name);

#endif
