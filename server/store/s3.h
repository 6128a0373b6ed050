/* What the files of the S3 driver share. store.h says what the calls mean. */
#ifndef TARN_STORE_S3_H
#define TARN_STORE_S3_H

#include "store/bucket.h"

#define TO_WRITE "s3:PutObject on the prefix"

/* s3.c */

/* For a call whose reply has no text to keep. */
MUST_USE bool s3_call(const struct store *store, struct bucket_call *call, struct error *err);
/* Narrows a listing to the names that begin so. */
const char *s3_prefix_query(const struct store *store, struct arena *arena, const char *name);

/* s3_parts.c */

/* The size of all parts but the last, for an object of this size. */
size_t s3_part_size(size_t size);
MUST_USE bool s3_put_in_parts(const struct store *store, struct object_key key,
                              struct payload payload, struct error *err);
MUST_USE bool s3_join(const struct store *store, struct object_key key, struct parts parts,
                      struct error *err);
MUST_USE bool s3_abort_uploads(const struct store *store, struct arena *arena, const char *name,
                               struct error *err);

/* s3_delete.c */

MUST_USE bool s3_delete(const struct store *store, struct deletion *deletions, size_t count,
                        struct error *err);

#endif
