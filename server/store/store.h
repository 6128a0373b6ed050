/*
 * Where objects' bytes are kept: a directory, or a bucket. Safe on any thread, and for any number
 * of daemons. An object is written once, is durable when the write returns, and never changes.
 * A store that is away gives ERR_UNAVAILABLE. A call to a bucket stops if the thread's activity is
 * cancelled; a write may then have landed or not, which matters to nobody until a commit names it.
 */
#ifndef TARN_STORE_STORE_H
#define TARN_STORE_STORE_H

#include "base/bytes.h"
#include "base/error.h"

enum { STORE_MAX_PARTS = 10000 };

/* Random, so that it says nothing of table, partition or time. */
struct object_key {
    uint8_t bytes[16];
};

/* How an object is to come in parts, numbered from 1. */
struct parts {
    int32_t count;
    const char *id; /* the store's own name for the upload */
};

/* All but the location are for a bucket, and may be NULL. */
struct store_settings {
    const char *location; /* a path, or s3://bucket/prefix */
    const char *endpoint, *public_endpoint, *region, *style, *credentials_file;
};

struct store;

/* Refuses a store that lets an object be written twice. */
MUST_USE bool store_open(struct arena *arena, const struct store_settings *settings,
                         const struct store **store, struct error *err);

/* How many calls are worth making at once. */
size_t store_concurrency(const struct store *store);

/* A second write is ERR_ALREADY_WRITTEN. A bucket gets a large object in parts. */
MUST_USE bool store_put(const struct store *store, struct object_key key, struct bytes bytes,
                        struct error *err);
MUST_USE bool store_put_file(const struct store *store, struct object_key key, const char *path,
                             int64_t *size, struct error *err);
/* Sets the id. */
MUST_USE bool store_begin_parts(const struct store *store, struct arena *arena,
                                struct object_key key, struct parts *parts, struct error *err);
/* Joins the parts into the object, unless that has been done. */
MUST_USE bool store_join(const struct store *store, struct object_key key, struct parts parts,
                         struct error *err);

/* These two give ERR_NOT_FOUND for an object that has not been written. */

/* The last `limit` bytes, or all if there are fewer. */
MUST_USE bool store_get_tail(const struct store *store, struct arena *arena, struct object_key key,
                             size_t limit, struct bytes *tail, int64_t *size, struct error *err);
/* Copies the object to a new local file. */
MUST_USE bool store_get_file(const struct store *store, struct object_key key, const char *path,
                             struct error *err);

struct deletion {
    struct object_key key;
    int32_t parts;      /* how many it was to come in, or 0 */
    struct error error; /* the result: ERR_NONE once nothing is left of the object */
};

/*
 * Removes what there is of up to a thousand objects: every version, and any parts. One that stays
 * does not hold up the others. False if the store as a whole is away; then no result counts.
 */
MUST_USE bool store_delete_each(const struct store *store, struct deletion *deletions, size_t count,
                                struct error *err);

/* The marker is one small document beside the objects, which can be replaced. Empty if absent. */
MUST_USE bool store_read_marker(const struct store *store, struct arena *arena, struct bytes *text,
                                struct error *err);
MUST_USE bool store_write_marker(const struct store *store, struct bytes text, struct error *err);
/*
 * Leaves an empty object that stands for a block of versions. Only one caller can: any other gets
 * ERR_ALREADY_WRITTEN, and so may that one if it had to repeat its call.
 */
MUST_USE bool store_reserve(const struct store *store, int64_t block, struct error *err);

struct listed {
    const char *name; /* below the store's location */
    int64_t size;
    enum { LISTED_OBJECT, LISTED_PART, LISTED_STRANGER } kind;
    struct object_key key;
};

typedef bool store_visitor(const struct listed *entry, void *argument, struct error *err);

MUST_USE bool store_list(const struct store *store, store_visitor *visit, void *argument,
                         struct error *err);
/* What store_list would call the object. */
const char *store_name(const struct store *store, struct arena *arena, struct object_key key);

/* A directory has no server of its own, so the daemon serves its URLs with these. */

MUST_USE bool store_put_part(const struct store *store, struct object_key key, int part,
                             struct bytes bytes, struct error *err);
/* The descriptor is closed with `arena`. */
MUST_USE bool store_get(const struct store *store, struct arena *arena, struct object_key key,
                        int *fd, int64_t *size, struct error *err);

#endif
