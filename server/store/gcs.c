#include "store/gcs.h"

#include "base/parallel.h"
#include "store/bucket_objects.h"
#include "store/gcs_api.h"
#include "store/gcs_delete.h"
#include "store/gcs_open.h"
#include "store/gcs_parts.h"
#include "store/gcs_presign.h"
#include "store/gcs_signer.h"
#include "store/s3_read.h"

/* So that a daemon that could give its clients no URL does not start. */
static bool check_can_sign(const struct store *store, struct error *err)
{
    struct arena *arena = arena_new();
    struct gcs_signer signer;
    const char *signature;

    bool ok = gcs_signer_begin(gcs_bucket_of(store), arena, &signer, err) &&
              gcs_sign(&signer, arena, PROBE_NAME, &signature, err);
    arena_free(arena);
    return ok;
}

static bool open_store(struct arena *arena, const struct store_settings *settings,
                       const struct store **store, struct error *err)
{
    struct gcs_bucket *gcs;

    if (!gcs_bucket_open(arena, settings, &gcs, err))
        return false;
    gcs->bucket.store.driver = &gcs_driver;
    *store = &gcs->bucket.store;
    return bucket_check_writes_once(*store, err) && check_can_sign(*store, err);
}

const struct store_driver gcs_driver = {
    .scheme = "gs://",
    .concurrency = PARALLEL_MAX_WIDTH,
    .open = open_store,
    .name = bucket_object_name,
    .put = bucket_put, /* one PUT takes an object of any size */
    .begin_parts = gcs_begin_parts,
    .join = gcs_join,
    .get_tail = bucket_get_tail,
    .get_upload_tail = bucket_get_upload_tail,
    .get_into = bucket_get_into,
    .get_range = bucket_get_range,
    .list = s3_list, /* the XML API lists as S3 does */
    .remove = gcs_delete,
    .read_retention = gcs_read_retention,
    .read_marker = bucket_read_marker,
    .write_marker = bucket_write_marker,
    .create_empty = bucket_create_empty,
    .presigner_new = gcs_presigner_new,
};
