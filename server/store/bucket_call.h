/*
 * Sends a request to a bucket, and repeats it after a transient failure. Thread-safe.
 *
 * As in AWS's own clients, a request gets three tries at least, with random pauses under a ceiling
 * that doubles. It gets more for as long as a brief outage lasts, or S3 takes to adapt to a burst.
 * It gets no more once the thread's activity is cancelled.
 */
#ifndef TARN_STORE_BUCKET_CALL_H
#define TARN_STORE_BUCKET_CALL_H

#include "store/bucket.h"
#include "store/bucket_request.h"

/*
 * The reply lives in `arena`. A missing object or upload is ERR_NOT_FOUND, and an object that has
 * been written is ERR_ALREADY_WRITTEN.
 */
MUST_USE bool bucket_call(struct bucket *bucket, struct arena *arena,
                          struct bucket_request *request, struct error *err);
/* The same, but only the reply's numbers and flags may be read afterwards. */
MUST_USE bool bucket_call_for_status(struct bucket *bucket, struct bucket_request *request,
                                     struct error *err);

#endif
