/* The footer of a stored object. */
#ifndef TARN_OBJECTS_FOOTER_H
#define TARN_OBJECTS_FOOTER_H

#include "store/store.h"

/* Gives enough of the object's end for footer_read, and the object's size. */
MUST_USE bool object_read_tail(const struct store *store, struct arena *arena,
                               struct object_key key, struct bytes *tail, int64_t *size,
                               struct error *err);
/* Its first step, a short read. The footer is whole unless `*needed` is more than that gave. */
MUST_USE bool object_peek_tail(const struct store *store, struct arena *arena,
                               struct object_key key, struct bytes *tail, int64_t *size,
                               size_t *needed, struct error *err);

#endif
