/*
 * The store keeps objects' bytes, in a directory or a bucket. driver.h says how to add another
 * kind. Every call is safe on any thread, and any number of daemons may share a store.
 * The daemon holds its stores in a router, which router.h describes.
 *
 * An object is written once, is durable when the write returns, and never changes. A store that
 * cannot be reached gives ERR_UNAVAILABLE. A call to a bucket stops if the thread's activity is
 * cancelled. A write may then have landed or not, which matters to nobody until a commit names it.
 */
#ifndef TARN_STORE_STORE_H
#define TARN_STORE_STORE_H

#include "base/bytes.h"
#include "store/object.h"

struct store;

/* Refuses a store that lets an object be written twice. */
MUST_USE bool store_open(struct arena *arena, const struct store_settings *settings,
                         const struct store **store, struct error *err);

/* How many calls are worth making at once. */
size_t store_concurrency(const struct store *store);

/*
 * A second write is ERR_ALREADY_WRITTEN. But one that had to be repeated takes the object for that
 * of its own first try, so give each writer a new key. A bucket gets a large object in parts.
 */
MUST_USE bool store_put(const struct store *store, struct object_key key, struct bytes bytes,
                        struct error *err);
MUST_USE bool store_put_file(const struct store *store, struct object_key key, const char *path,
                             int64_t *size, struct error *err);
/* Starts an upload of `parts->count` parts, and sets its id. */
MUST_USE bool store_begin_parts(const struct store *store, struct arena *arena,
                                struct object_key key, struct parts *parts, struct error *err);
/* Joins the parts into the object, unless that has been done. */
MUST_USE bool store_join(const struct store *store, struct object_key key, struct parts parts,
                         struct error *err);
/*
 * Copies the parts to a new local file, for an upload that is only to be read once. That spares a
 * durable write of the whole. False, with no file left, if the store cannot do it or they come to
 * more than `limit` bytes. Joining them then works, or says what is wrong.
 */
MUST_USE bool store_copy_parts(const struct store *store, struct object_key key, struct parts parts,
                               int64_t limit, const char *path);

/* These give ERR_NOT_FOUND for an object that has not been written. */

/* The last `limit` bytes, or all if there are fewer. */
MUST_USE bool store_get_tail(const struct store *store, struct arena *arena, struct object_key key,
                             size_t limit, struct bytes *tail, int64_t *size, struct error *err);
/* The same for a client's upload, which it refuses unless readers would get just these bytes. */
MUST_USE bool store_get_upload_tail(const struct store *store, struct arena *arena,
                                    struct object_key key, size_t limit, struct bytes *tail,
                                    int64_t *size, struct error *err);
/* Copies the object to a new local file. */
MUST_USE bool store_get_file(const struct store *store, struct object_key key, const char *path,
                             struct error *err);
/* The same for a file that nobody will write to. It may be another name for the object itself. */
MUST_USE bool store_lend_file(const struct store *store, struct object_key key, const char *path,
                              struct error *err);

/*
 * Deletes up to a thousand objects, with all their versions and parts, and sets each one's `error`.
 * An object that cannot be deleted does not hold up the others. False means that the whole store
 * cannot be reached, and then none of the outcomes counts.
 */
MUST_USE bool store_delete_each(const struct store *store, struct deletion *deletions, size_t count,
                                struct error *err);
/* Asks the store what becomes of a deleted object. A refusal to say is RETENTION_UNKNOWN. */
MUST_USE bool store_read_retention(const struct store *store, enum store_retention *retention,
                                   struct error *err);

/* The marker is one small document beside the objects, which can be replaced. Empty if absent. */
MUST_USE bool store_read_marker(const struct store *store, struct arena *arena, struct bytes *text,
                                struct error *err);
MUST_USE bool store_write_marker(const struct store *store, struct bytes text, struct error *err);
/*
 * Reserves a block of versions, by writing an empty object for it. Only one caller can succeed. Any
 * other gets ERR_ALREADY_WRITTEN, and so may the first if its write had to be repeated.
 */
MUST_USE bool store_reserve(const struct store *store, int64_t block, struct error *err);

/* Visits every entry but the store's own, such as the marker. */
MUST_USE bool store_list(const struct store *store, store_visitor *visit, void *argument,
                         struct error *err);
/* What store_list would call the object. */
const char *store_name(const struct store *store, struct arena *arena, struct object_key key);

/*
 * A directory has no server of its own, so the daemon serves its URLs with these two. For any other
 * store they give ERR_INVALID_URL.
 */

/* Part 0 is the whole object. */

MUST_USE bool store_put_part(const struct store *store, struct object_key key, int part,
                             struct bytes bytes, struct error *err);
/* The descriptor is closed with `arena`. */
MUST_USE bool store_get(const struct store *store, struct arena *arena, struct object_key key,
                        int *fd, int64_t *size, struct error *err);

#endif
