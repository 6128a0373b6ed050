/*
 * The S3 driver's `remove`. Where versioning is on, or ever was, a plain delete only hides an
 * object behind a delete marker. The reply says so, and then each version is deleted by its id. A
 * bucket without versions thus needs no permission for them.
 */
#ifndef TARN_STORE_S3_DELETE_H
#define TARN_STORE_S3_DELETE_H

#include "store/driver.h"

MUST_USE bool s3_delete(const struct store *store, struct deletion *deletions, size_t count,
                        struct error *err);

#endif
