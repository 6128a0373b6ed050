#include "metadata/stores.h"

#include "db/query.h"

VALUE_QUERY(has_store_records, BOOLEAN, "SELECT to_regclass('stores') IS NOT NULL");

bool meta_has_store_records(struct db *db, bool *has_records, struct error *err)
{
    return DB_ONE(db, has_store_records, NO_ARGS, NULL, has_records, err);
}

static const struct db_column store_columns[] = {
    COLUMN(struct known_store, id, INTEGER),
    OPTIONAL_COLUMN(struct known_store, name, TEXT),
    OPTIONAL_COLUMN(struct known_store, location, TEXT),
    OPTIONAL_COLUMN(struct known_store, encryption_key, TEXT),
    COLUMN(struct known_store, is_used, BOOLEAN),
    END_OF_COLUMNS,
};

QUERY(list_stores, struct known_store, store_columns,
      "SELECT id, name, location, encryption_key, id IN (SELECT used_stores()) AS is_used"
      " FROM stores ORDER BY id");

bool meta_list_stores(struct db *db, struct arena *arena, struct known_store **stores,
                      size_t *count, struct error *err)
{
    return DB_ALL(db, list_stores, NO_ARGS, arena, stores, count, err);
}

VALUE_QUERY(record_store, INTEGER, "SELECT record_store($name, $location, $key, $may_change)");

bool meta_record_store(struct db *db, const struct named_store *store, bool may_change, int32_t *id,
                       struct error *err)
{
    return DB_ONE(db, record_store,
                  ARGS(arg_text("name", store->name),
                       arg_text("location", store->settings.location),
                       arg_text("key", store->settings.encryption_key),
                       arg_boolean("may_change", may_change)),
                  NULL, id, err);
}

static const struct db_column owner_columns[] = {
    COLUMN(struct store_owner, id, TEXT),
    COLUMN(struct store_owner, owns_main, BOOLEAN),
    END_OF_COLUMNS,
};

QUERY(store_owner, struct store_owner, owner_columns,
      "SELECT owner_id::text AS id, standing = 'owner' AS owns_main"
      " FROM catalog, store_claim");

bool meta_store_owner(struct db *db, struct arena *arena, struct store_owner *owner,
                      struct error *err)
{
    return DB_ONE(db, store_owner, NO_ARGS, arena, owner, err);
}

STATEMENT(renew_store_owner, "UPDATE catalog SET owner_id = DEFAULT");

bool meta_renew_store_owner(struct db *db, struct error *err)
{
    return db_run(db, &renew_store_owner, NO_ARGS, err);
}
