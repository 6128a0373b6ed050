#include "objects/footer.h"

#include "parquet/footer.h"

/* Most footers come whole with the first read. */
#define FIRST_READ (16 * KIB)

bool object_peek_upload(const struct store *store, struct arena *arena, struct object_key key,
                        struct bytes *tail, int64_t *size, size_t *needed, struct error *err)
{
    return store_get_upload_tail(store, arena, key, FIRST_READ, tail, size, err) &&
           footer_size(*tail, *size, needed, err);
}

bool object_read_tail(const struct store *store, struct arena *arena, struct object_key key,
                      struct bytes *tail, int64_t *size, struct error *err)
{
    size_t needed;

    if (!store_get_tail(store, arena, key, FIRST_READ, tail, size, err) ||
        !footer_size(*tail, *size, &needed, err))
        return false;
    if (needed <= tail->size)
        return true;
    return store_get_tail(store, arena, key, needed, tail, size, err);
}
