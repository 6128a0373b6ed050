/* Extracts: copies of a file with only the visible rows, in one schema's names and types. */
#ifndef TARN_PLAN_EXTRACT_H
#define TARN_PLAN_EXTRACT_H

#include "objects/keys.h"
#include "rows/sql.h"
#include "rows/worker.h"

struct extract {
    struct digest key;
    bool is_built;
    struct object_key object; /* none if there are no rows */
    int64_t size, rows;
    struct bytes stats;
};

/* Everything that decides an extract's content. */
struct extract_recipe {
    int64_t ordinal;
    int32_t table, schema_version;
    struct digest visible;
};

struct digest extract_key(struct extract_recipe recipe);
/* Fills in those that have been built, by their keys. Their statistics are in `db`'s arena. */
MUST_USE bool extracts_find(struct db *db, struct extract **extracts, size_t count,
                            struct error *err);

struct extract_order {
    const struct store *store;
    struct key_stock *keys;
    int32_t table;
    const struct source *source; /* already in the worker's directory */
    const struct predicate *visible;
};

/* Builds the extract with this key, unless another thread or daemon has or is about to. */
MUST_USE bool extract_build(const struct extract_order *order, struct worker *worker, struct db *db,
                            struct extract *extract, struct error *err);

#endif
