#include "store/s3.h"

#include "base/parallel.h"
#include "store/bucket_objects.h"
#include "store/s3_bucket.h"
#include "store/s3_delete.h"
#include "store/s3_parts.h"
#include "store/s3_presign.h"
#include "store/s3_read.h"

static bool put(const struct store *store, struct object_key key, struct payload payload,
                struct error *err)
{
    if (payload.size > SINGLE_PUT_MAX)
        return s3_put_in_parts(store, key, payload, err);
    return bucket_put(store, key, payload, err);
}

static bool open_store(struct arena *arena, const struct store_settings *settings,
                       const struct store **store, struct error *err)
{
    struct bucket *bucket;

    if (!s3_bucket_open(arena, settings, &bucket, err))
        return false;
    bucket->store.driver = &s3_driver;
    *store = &bucket->store;
    return bucket_check_writes_once(*store, err);
}

const struct store_driver s3_driver = {
    .scheme = "s3://",
    .concurrency = PARALLEL_MAX_WIDTH,
    .open = open_store,
    .name = bucket_object_name,
    .put = put,
    .begin_parts = s3_begin_parts,
    .join = s3_join,
    .get_tail = bucket_get_tail,
    .get_upload_tail = bucket_get_upload_tail,
    .get_into = bucket_get_into,
    .get_range = bucket_get_range,
    .list = s3_list,
    .remove = s3_delete,
    .read_retention = s3_read_retention,
    .read_marker = bucket_read_marker,
    .write_marker = bucket_write_marker,
    .create_empty = bucket_create_empty,
    .presigner_new = s3_presigner_new,
};
