/*
 * The driver's calls that are plain HTTP, and so the same for every service. An object is named by
 * its key in hex, below the store's prefix. driver.h says what each call must do.
 */
#ifndef TARN_STORE_BUCKET_OBJECTS_H
#define TARN_STORE_BUCKET_OBJECTS_H

#include "store/bucket_request.h"

const char *bucket_object_name(struct arena *arena, struct object_key key);

/* In a single PUT. */
MUST_USE bool bucket_put(const struct store *store, struct object_key key, struct payload payload,
                         struct error *err);
MUST_USE bool bucket_write_marker(const struct store *store, struct bytes text, struct error *err);
MUST_USE bool bucket_create_empty(const struct store *store, const char *name, struct error *err);
/* For `open`: fails unless the bucket refuses a second write of one name. */
MUST_USE bool bucket_check_writes_once(const struct store *store, struct error *err);

/* The service must take a suffix range. */
MUST_USE bool bucket_get_tail(const struct store *store, struct arena *arena, struct object_key key,
                              size_t limit, struct bytes *tail, int64_t *size, struct error *err);
MUST_USE bool bucket_get_upload_tail(const struct store *store, struct arena *arena,
                                     struct object_key key, size_t limit, struct bytes *tail,
                                     int64_t *size, struct error *err);
MUST_USE bool bucket_get_into(const struct store *store, struct object_key key, int fd,
                              struct error *err);
MUST_USE bool bucket_get_range(const struct store *store, struct object_range range,
                               struct byte_run *run, struct error *err);
MUST_USE bool bucket_read_marker(const struct store *store, struct arena *arena, struct bytes *text,
                                 struct error *err);
/* The GET that those five start from. */
struct bucket_request bucket_read_request(const struct store *store, const char *name);
/* Fails if the reply to such a GET has a Content-Encoding that clients would undo. */
MUST_USE bool bucket_check_not_encoded(const struct bucket_reply *reply, struct error *err);

#endif
