/* One try of a request to a bucket: signs it, and moves its bytes with libcurl. Thread-safe. */
#ifndef TARN_STORE_BUCKET_TRANSFER_H
#define TARN_STORE_BUCKET_TRANSFER_H

#include "store/bucket.h"
#include "store/bucket_request.h"

/*
 * Fills in the reply, whatever its status. `tries` counts from 1. After a failure that another try
 * may not meet, it sets `*is_transient`.
 */
MUST_USE bool bucket_transfer(struct bucket *bucket, struct arena *arena,
                              struct bucket_request *request, int tries, bool *is_transient,
                              struct error *err);

#endif
