/*
 * Keeps the footers of stored files, with their fields bound to columns, so that chunks can be
 * found without a call to the store. Objects never change, so nothing is invalidated. Thread-safe.
 */
#ifndef TARN_OBJECTS_FOOTER_CACHE_H
#define TARN_OBJECTS_FOOTER_CACHE_H

#include "base/cache.h"
#include "parquet/footer.h"
#include "store/store.h"

/* A Parquet file in the store. */
struct stored_parquet {
    struct object_key key;
    const struct field *mapping; /* NULL if its footer's field ids are its columns' */
    bool is_ours; /* the catalog says that Tarn wrote it, which a footer cannot show */
};

struct stored_footer {
    struct footer footer;
    int64_t size;  /* of the file */
    size_t memory; /* that all this takes */
    bool can_be_spliced;
    bool is_regrouped; /* see parquet/regroup.h */
};

/* What these give lives as long as `holder`. The first gives NULL rather than go to the store. */
const struct stored_footer *
footer_cache_peek(struct cache *cache, const struct stored_parquet *file, struct arena *holder);
MUST_USE bool footer_cache_get(struct cache *cache, const struct store *store,
                               const struct stored_parquet *file, struct arena *holder,
                               const struct stored_footer **footer, struct error *err);

#endif
