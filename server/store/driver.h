/* What each kind of store provides. store.h says what the calls mean. */
#ifndef TARN_STORE_DRIVER_H
#define TARN_STORE_DRIVER_H

#include "store/url.h"

/* Beside the objects. */
#define MARKER_NAME "tarn-marker"
#define PROBE_NAME "tarn-write-once"

/* What is to be written: a file, or if `fd` is -1, the bytes. */
struct payload {
    int fd;
    struct bytes bytes; /* of a file, only the size */
    size_t offset;      /* where a part of a bucket's object begins, in either */
};

struct store_driver {
    bool (*put)(const struct store *store, struct object_key key, struct payload payload,
                struct error *err);
    bool (*join)(const struct store *store, struct object_key key, struct parts parts,
                 struct error *err);
    bool (*get_tail)(const struct store *store, struct arena *arena, struct object_key key,
                     size_t limit, struct bytes *tail, int64_t *size, struct error *err);
    bool (*get_into)(const struct store *store, struct object_key key, int fd, struct error *err);
    bool (*remove)(const struct store *store, struct deletion *deletions, size_t count,
                   struct error *err);
    bool (*read_marker)(const struct store *store, struct arena *arena, struct bytes *text,
                        struct error *err);
    bool (*write_marker)(const struct store *store, struct bytes text, struct error *err);
    bool (*create_empty)(const struct store *store, const char *name, struct error *err);
    bool (*list)(const struct store *store, store_visitor *visit, void *argument,
                 struct error *err);
};

/* One of `root` and `bucket` is set. */
struct store {
    const struct store_driver *driver;
    const char *root;
    struct bucket *bucket;
};

MUST_USE bool local_open(const char *root, struct store *store, struct error *err);
MUST_USE bool s3_open(struct arena *arena, const struct store_settings *settings,
                      struct store *store, struct error *err);
MUST_USE bool s3_begin_parts(const struct store *store, struct arena *arena, struct object_key key,
                             const char **id, struct error *err);

struct key_text {
    char hex[2 * sizeof(struct object_key) + 1];
};

struct key_text key_text(struct object_key key);
/* Works out from its name what an entry is, and passes it on unless it is the store's own. */
MUST_USE bool store_visit(const struct store *store, struct listed entry, store_visitor *visit,
                          void *argument, struct error *err);

#endif
