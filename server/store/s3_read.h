/* The S3 driver's reads. driver.h says what each call must do. */
#ifndef TARN_STORE_S3_READ_H
#define TARN_STORE_S3_READ_H

#include "store/driver.h"

MUST_USE bool s3_get_tail(const struct store *store, struct arena *arena, struct object_key key,
                          size_t limit, struct bytes *tail, int64_t *size, struct error *err);
MUST_USE bool s3_get_into(const struct store *store, struct object_key key, int fd,
                          struct error *err);
MUST_USE bool s3_get_range(const struct store *store, struct object_range range,
                           struct byte_run *run, struct error *err);
MUST_USE bool s3_read_marker(const struct store *store, struct arena *arena, struct bytes *text,
                             struct error *err);
MUST_USE bool s3_list(const struct store *store, const struct listing *listing, struct error *err);

#endif
