/*
 * What a kind of store must provide. local.c (a directory) and s3.c (a bucket) are the examples.
 *
 * To add one, embed `struct store` in a struct that holds your state, fill in a `struct
 * store_driver`, and add that to `drivers` in store.c. Each call is handed the embedded store, and
 * finds your struct with CONTAINER_OF.
 *
 * Commits, collection and recovery rely on these promises, and the conformance suite in
 * tests/e2e/stores/ holds every driver to them:
 *
 * - Any thread of any daemon may make any call at any time.
 * - An object is written once. Of two writers of one name, the second gets ERR_ALREADY_WRITTEN,
 *   even if it is a client with a URL. `open` refuses a store that cannot promise this.
 * - An object is seen whole or not at all, and it is durable when its write returns.
 * - ERR_NOT_FOUND means that the store is there and the object is not. A store that cannot be
 *   reached gives ERR_UNAVAILABLE, and one that is full gives ERR_STORAGE_FULL.
 * - Those errors reach clients, so they quote no credential, signature or account.
 * - A call that waits on the network gives up once activity_current() is cancelled.
 */
#ifndef TARN_STORE_DRIVER_H
#define TARN_STORE_DRIVER_H

#include "base/bytes.h"
#include "base/files.h"
#include "store/object.h"

/* The store's own entries, beside the objects. Every name that begins with MARKER_NAME is one. */
#define MARKER_NAME "tarn-marker"
#define PROBE_NAME "tarn-write-once" /* for `open` to test writing once with */

struct store {
    const struct store_driver *driver;
};

/* What is to be written: `size` bytes from `offset` on, of a file or of memory. */
struct payload {
    int fd; /* -1 if the bytes are at `data` */
    const uint8_t *data;
    size_t size;
    size_t offset; /* 0 in what a driver is handed; it may set it to send one part */
};

/* A listing that is under way. The driver only passes it to listing_add. */
struct listing {
    const struct store *store;
    store_visitor *visit;
    void *argument;
};

/* Signs one reply's URLs. A driver embeds it in a struct with what those URLs share. */
struct presigner {
    /* What clients are told to send with the PUT of a whole object, and of a part. Or NULL. */
    const struct http_header *put_headers, *part_headers;

    /*
     * These append a URL that needs no escaping in JSON. All GET URLs have one length. No PUT URL
     * can replace an object, whichever headers its holder sends or leaves out.
     */
    void (*sign_get)(const struct presigner *presigner, struct object_key key, struct buf *out);
    void (*sign_put)(const struct presigner *presigner, struct object_key key, struct buf *out);
    void (*sign_part)(const struct presigner *presigner, struct object_key key,
                      const char *upload_id, int part, struct buf *out);

    /* The rest may be zero, unless signing is slow or asks another service. */

    const struct error *failure; /* once a URL could not be signed, and so was left empty */
    /* Signs GET URLs side by side, for sign_get to give out. `count` is not 0. */
    bool (*sign_ahead)(const struct presigner *presigner, const struct object_key *keys,
                       size_t count, struct error *err);
    size_t usual_size; /* of a GET URL, so that none is signed only to be measured */
};

struct store_driver {
    const char *scheme; /* what its locations begin with, like "s3://"; NULL for a plain path */
    const char *other_scheme; /* a second one, or NULL */
    size_t concurrency;       /* how many calls are worth making at once */

    /* Checks the settings and the store. What it makes lives in `arena`. */
    bool (*open)(struct arena *arena, const struct store_settings *settings,
                 const struct store **store, struct error *err);
    /* An object's name in a listing. Its last segment is key_text(key). */
    const char *(*name)(struct arena *arena, struct object_key key);

    /* Writes a whole object. */
    bool (*put)(const struct store *store, struct object_key key, struct payload payload,
                struct error *err);
    /* Starts a multipart upload, and gives its id. NULL if the store's uploads need no id. */
    bool (*begin_parts)(const struct store *store, struct arena *arena, struct object_key key,
                        const char **id, struct error *err);
    /*
     * Joins the parts into the object. It succeeds if that has been done already, and gives
     * ERR_UPLOAD_INCOMPLETE if a part is missing.
     */
    bool (*join)(const struct store *store, struct object_key key, struct parts parts,
                 struct error *err);

    /* Reads the last `limit` bytes, or all if there are fewer, and gives the object's size. */
    bool (*get_tail)(const struct store *store, struct arena *arena, struct object_key key,
                     size_t limit, struct bytes *tail, int64_t *size, struct error *err);
    /*
     * The same, but refuses an object whose writer has had the store tell readers to decode it.
     * NULL if get_tail does that, or no writer can.
     */
    bool (*get_upload_tail)(const struct store *store, struct arena *arena, struct object_key key,
                            size_t limit, struct bytes *tail, int64_t *size, struct error *err);
    /* Copies the object into an empty file, which the caller closes. */
    bool (*get_into)(const struct store *store, struct object_key key, int fd, struct error *err);
    /* Gives the object a local path without a copy, if it can. NULL if it never can. */
    bool (*lend)(const struct store *store, struct object_key key, const char *path);
    /*
     * Copies parts that have not been joined into an empty file, if it can, and they are within
     * `limit` bytes. NULL if it never can.
     */
    bool (*copy_parts)(const struct store *store, struct object_key key, int count, int64_t limit,
                       int fd);
    /*
     * Writes a range of the object, or as much of it as the object has, into the file of `run` at
     * its offset, and sets its size. A store that sets serve_get needs none.
     */
    bool (*get_range)(const struct store *store, struct object_range range, struct byte_run *run,
                      struct error *err);
    /* Calls listing_add for every entry below the store's location, in any order. */
    bool (*list)(const struct store *store, const struct listing *listing, struct error *err);

    /*
     * Deletes 1 to 1,000 objects for good, with their parts and old versions. An absent object
     * counts as deleted. It sets `error` in each that stays, and fails only if the store is away.
     */
    bool (*remove)(const struct store *store, struct deletion *deletions, size_t count,
                   struct error *err);
    /* Asks what becomes of a deleted object. NULL if nothing is ever kept. */
    bool (*read_retention)(const struct store *store, enum store_retention *retention,
                           struct error *err);

    /* Reads the entry MARKER_NAME, or gives ERR_NOT_FOUND. */
    bool (*read_marker)(const struct store *store, struct arena *arena, struct bytes *text,
                        struct error *err);
    /* Replaces it atomically. It is the only entry that is ever replaced. */
    bool (*write_marker)(const struct store *store, struct bytes text, struct error *err);
    /* Writes an empty entry once. If unsure that this very call made it: ERR_ALREADY_WRITTEN. */
    bool (*create_empty)(const struct store *store, const char *name, struct error *err);

    /*
     * Clients move objects' bytes through URLs. A store with a server of its own sets this call.
     * It makes a presigner in `arena`, and lowers `*expires_at` if URLs cannot last that long.
     */
    bool (*presigner_new)(const struct store *store, struct arena *arena, int64_t *expires_at,
                          const struct presigner **presigner, struct error *err);

    /* Any other store sets the next two instead, and the daemon serves its URLs. */

    /* Writes one part once, or the whole object if `part` is 0. A part is listed as NAME.PART. */
    bool (*serve_put)(const struct store *store, struct object_key key, int part,
                      struct bytes bytes, struct error *err);
    /* Opens the object as a file, which `arena` closes. */
    bool (*serve_get)(const struct store *store, struct arena *arena, struct object_key key,
                      int *fd, int64_t *size, struct error *err);
};

/* Helpers for drivers. */

struct key_text {
    char hex[2 * sizeof(struct object_key) + 1];
};

extern const struct http_header if_none_match_any[];

struct key_text key_text(struct object_key key);
struct payload payload_of_bytes(struct bytes bytes);
/* Works out from its name what an entry is, and visits it unless it is the store's own. */
MUST_USE bool listing_add(const struct listing *listing, const char *name, int64_t size,
                          struct error *err);

#endif
