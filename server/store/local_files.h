/*
 * Where the local driver's files are, and how each is written once. A function that has no `struct
 * error` leaves the cause of its failure in errno.
 */
#ifndef TARN_STORE_LOCAL_FILES_H
#define TARN_STORE_LOCAL_FILES_H

#include <limits.h>

#include "store/driver.h"

/* Where a function takes the number of a part, this stands for the object itself. */
enum { WHOLE = 0 };

struct local_store {
    struct store store;
    const char *root;
};

struct path {
    char text[PATH_MAX];
};

const char *local_root(const struct store *store);
/* The path of a name in the root. */
struct path local_path(const struct store *store, const char *name);
struct path local_directory_of(const struct store *store, struct object_key key);
struct path local_path_of(const struct store *store, struct object_key key, int part);
bool local_exists(const struct store *store, struct object_key key, int part);

/* If its subdirectories are missing the store is not mounted, and no object counts as absent. */
MUST_USE bool local_check_mounted(const struct store *store, struct error *err);
/* Turns errno into the error that driver.h asks for. `doing` is like "write to". Always false. */
bool local_fail(const struct store *store, const char *doing, struct error *err);

/* A file has no name until it is whole, so a crash leaves nothing behind. Gives -1 on failure. */
int local_open_unnamed(struct path directory);
/* Syncs such a file and links it. That fails if the name is taken, so a write happens once. */
MUST_USE bool local_give_name(int fd, struct path path);

#endif
