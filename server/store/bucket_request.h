/* A request to a bucket, and its reply. bucket_call.h sends it. */
#ifndef TARN_STORE_BUCKET_REQUEST_H
#define TARN_STORE_BUCKET_REQUEST_H

#include "base/xml.h"
#include "store/driver.h"

/* How long a try may go without progress before it is given up for another. */
enum stall_timeout {
    TIMEOUT_USUAL,
    TIMEOUT_SHORT, /* a read or a small write, which S3 begins to answer in tens of milliseconds */
    TIMEOUT_LONG   /* S3 may work for minutes, and sends only a space now and then */
};

struct bucket_reply {
    long status; /* 0 if there was no whole reply */
    struct buf body;
    int64_t bytes_in_file; /* of the body, if the request has a file for it */
    struct xml xml;        /* of a refusal, or if the request wants XML */
    int64_t object_size;   /* from a Content-Range, or -1 */
    struct http_header *headers;
    size_t header_count;
    bool is_delete_marker; /* S3's dialect sets it */
};

/* What a dialect makes of a request, for one try. */
struct bucket_head {
    struct buf url;
    struct http_header *headers; /* pushed in the URL's arena */
    size_t header_count;
    const char *token; /* a bearer token, or NULL */
};

struct bucket_request {
    const char *method;
    const char *name;   /* below the prefix; NULL for the bucket itself */
    const char *path;   /* in place of a name, for what is outside the bucket; or NULL */
    const char *query;  /* as sigv4.h wants it, or NULL */
    const char *header; /* one more line for the head, or NULL */
    const struct http_header *service_headers; /* such as x-amz-*: in order, or NULL */
    const struct payload *payload;             /* or NULL */
    const char *permission;                    /* what a refusal tells the operator to grant */
    enum stall_timeout timeout;
    bool writes_once;    /* it is sent with the dialect's write-once header */
    bool is_presigned;   /* its query has a signature, so it carries none of the daemon's */
    bool wants_xml;      /* a success without a whole XML document is a failure */
    bool is_cleanup;     /* it is tried just once, even if the thread's activity is cancelled */
    const int *into;     /* a file for a successful reply's body, or NULL */
    int64_t into_offset; /* where in that file the body goes; each try writes over the last */

    /* bucket_call sets these. */
    bool was_repeated; /* an earlier try may have done the work */
    struct bucket_reply reply;
};

/* The value of a header, or "". */
const char *bucket_reply_header(const struct bucket_reply *reply, const char *name);

#endif
