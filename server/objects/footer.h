/* Fetches the end of a stored Parquet file, where its footer is. */
#ifndef TARN_OBJECTS_FOOTER_H
#define TARN_OBJECTS_FOOTER_H

#include "store/store.h"

/* Gives enough of the object's end for footer_read, and the object's size. */
MUST_USE bool object_read_tail(const struct store *store, struct arena *arena,
                               struct object_key key, struct bytes *tail, int64_t *size,
                               struct error *err);
/* Makes only the first, short read, with store_get_upload_tail. `tail` has the whole footer unless
 * `*needed` is larger. */
MUST_USE bool object_peek_upload(const struct store *store, struct arena *arena,
                                 struct object_key key, struct bytes *tail, int64_t *size,
                                 size_t *needed, struct error *err);

#endif
