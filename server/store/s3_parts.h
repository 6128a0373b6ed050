/* The S3 driver's multipart uploads: those that clients fill, and the daemon's own. */
#ifndef TARN_STORE_S3_PARTS_H
#define TARN_STORE_S3_PARTS_H

#include "store/driver.h"

/* driver.h says what these two must do. */
MUST_USE bool s3_begin_parts(const struct store *store, struct arena *arena, struct object_key key,
                             const char **id, struct error *err);
MUST_USE bool s3_join(const struct store *store, struct object_key key, struct parts parts,
                      struct error *err);

/* Aborts every unfinished upload of the object with this name. */
MUST_USE bool s3_abort_uploads(const struct store *store, struct arena *arena, const char *name,
                               struct error *err);
/* Writes a large object of the daemon's own, several parts at once. */
MUST_USE bool s3_put_in_parts(const struct store *store, struct object_key key,
                              struct payload payload, struct error *err);
/* The size of all parts but the last, for an object of this size. */
size_t s3_part_size(size_t size);

#endif
