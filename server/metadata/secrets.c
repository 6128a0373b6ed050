#include "metadata/secrets.h"

#include "db/query.h"

STATEMENT(create_secrets, "SELECT create_secrets(seal_key => $seal_key, mask_key => $mask_key)");

bool meta_create_secrets(struct db *db, struct digest seal_key, struct digest mask_key,
                         struct error *err)
{
    return db_run(
        db, &create_secrets,
        ARGS(arg_bytes("seal_key", BYTES_OF(seal_key)), arg_bytes("mask_key", BYTES_OF(mask_key))),
        err);
}

struct key_row {
    struct digest seal_key, mask_key, shared_id_key;
};

static const struct db_column key_columns[] = {
    COLUMN(struct key_row, seal_key, KEY),
    COLUMN(struct key_row, mask_key, KEY),
    COLUMN(struct key_row, shared_id_key, KEY),
    END_OF_COLUMNS,
};

/* The one that seals comes first. */
QUERY(read_keys, struct key_row, key_columns,
      "SELECT key AS seal_key, (SELECT value FROM secrets WHERE name = 'mask') AS mask_key,"
      " (SELECT value FROM secrets WHERE name = 'shared_ids') AS shared_id_key FROM seal_keys"
      " WHERE ends_at > now() ORDER BY signs_from <= now() DESC, id DESC LIMIT $limit");

bool meta_read_secrets(struct db *db, struct arena *arena, struct secrets *secrets,
                       struct error *err)
{
    struct key_row *rows;
    size_t count;

    if (!DB_ALL(db, read_keys, ARGS(arg_integer("limit", SEAL_MAX_KEYS)), arena, &rows, &count,
                err))
        return false;
    if (count == 0)
        return fail(err, ERR_INTERNAL, "the database has no key to seal with");
    *secrets = (struct secrets){.seal.count = count, rows->mask_key, rows->shared_id_key};
    for (size_t i = 0; i < count; i++)
        secrets->seal.keys[i] = rows[i].seal_key;
    return true;
}

VALUE_QUERY(rotate_seal_key, TIME, "SELECT rotate_seal_key($key, $grace)");

bool meta_rotate_seal_key(struct db *db, struct digest key, int64_t grace, int64_t *seals_from,
                          struct error *err)
{
    return DB_ONE(db, rotate_seal_key,
                  ARGS(arg_bytes("key", BYTES_OF(key)), arg_integer("grace", grace)), NULL,
                  seals_from, err);
}
