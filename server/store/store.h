/*
 * Where objects' bytes are kept: a directory. Safe on any thread, and for any number of daemons.
 * An object is written once, is durable when the write returns, and never changes.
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

struct store;

MUST_USE bool store_open(struct arena *arena, const char *location, struct store **store,
                         struct error *err);

/* Writes an object (part 0) or one of its parts. A second write is ERR_ALREADY_WRITTEN. */
MUST_USE bool store_put(const struct store *store, struct object_key key, int part,
                        struct bytes bytes, struct error *err);
/* Joins parts 1 to `count` into the object, unless that has been done. */
MUST_USE bool store_join(const struct store *store, struct object_key key, int count,
                         struct error *err);
/* Writes an object with the bytes of a local file. */
MUST_USE bool store_put_file(const struct store *store, struct object_key key, const char *path,
                             int64_t *size, struct error *err);

/* These give ERR_NOT_FOUND for an object that has not been written. */

/* The descriptor is closed with `arena`. */
MUST_USE bool store_get(const struct store *store, struct arena *arena, struct object_key key,
                        int *fd, int64_t *size, struct error *err);
/* The last `limit` bytes, or all if there are fewer. */
MUST_USE bool store_get_tail(const struct store *store, struct arena *arena, struct object_key key,
                             size_t limit, struct bytes *tail, int64_t *size, struct error *err);
/* Copies the object to a new local file. */
MUST_USE bool store_get_file(const struct store *store, struct object_key key, const char *path,
                             struct error *err);

#endif
