/* The stores that the operator has named, for namespaces to choose from. See docs/stores.md. */
#ifndef TARN_STORE_NAMED_H
#define TARN_STORE_NAMED_H

#include "base/arena.h"
#include "store/object.h"

struct named_store {
    const char *name;
    struct store_settings settings;
};

struct named_stores {
    struct named_store *items;
    size_t count;
};

/* Reads the file of --stores. `path` may be NULL. No store may lie within another, or `main`. */
MUST_USE bool named_stores_read(struct arena *arena, const char *path,
                                const struct store_settings *main, struct named_stores *stores,
                                struct error *err);
bool named_stores_have(struct named_stores stores, const char *name);
/* Whether one of two locations is, or lies within, the other. */
bool locations_overlap(const char *one, const char *other);
/* Whether they are the same, or both NULL. */
bool endpoints_match(const char *one, const char *other);

#endif
