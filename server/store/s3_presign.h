/* The S3 driver's URLs for clients. driver.h says what the call must do. */
#ifndef TARN_STORE_S3_PRESIGN_H
#define TARN_STORE_S3_PRESIGN_H

#include "store/driver.h"

MUST_USE bool s3_presigner_new(const struct store *store, struct arena *arena, int64_t *expires_at,
                               const struct presigner **presigner, struct error *err);

#endif
