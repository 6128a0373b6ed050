/* The named stores that the catalog knows. sql/functions/stores.sql has the rules. */
#ifndef TARN_METADATA_STORES_H
#define TARN_METADATA_STORES_H

#include "db/db.h"
#include "store/named.h"

struct known_store {
    int32_t id;
    const char *name; /* NULL if the id stands for the main store */
    const char *location, *encryption_key;
    bool is_used; /* it has a namespace, or objects of a table */
};

/* False for a database without a catalog, or with one from before there were named stores. */
MUST_USE bool meta_has_store_records(struct db *db, bool *has_records, struct error *err);
MUST_USE bool meta_list_stores(struct db *db, struct arena *arena, struct known_store **stores,
                               size_t *count, struct error *err);
/*
 * Unless it `may_change`, a known store's record stays as it is. The store must then be at the same
 * location, and must go on having a key.
 */
MUST_USE bool meta_record_store(struct db *db, const struct named_store *store, bool may_change,
                                int32_t *id, struct error *err);

struct store_owner {
    const char *id; /* of this database in this epoch */
    bool owns_main; /* as the main store's marker was last judged */
};

MUST_USE bool meta_store_owner(struct db *db, struct arena *arena, struct store_owner *owner,
                               struct error *err);
MUST_USE bool meta_renew_store_owner(struct db *db, struct error *err);

#endif
