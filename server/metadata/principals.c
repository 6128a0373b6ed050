#include "metadata/principals.h"

static const struct db_column principal_columns[] = {
    COLUMN(struct principal, id, INTEGER),
    COLUMN(struct principal, revision, INTEGER),
    COLUMN(struct principal, name, TEXT),
    COLUMN_AS("key", struct principal, sort_key, TEXT),
    COLUMN(struct principal, roles, JSON),
    COLUMN(struct principal, attributes, JSON),
    COLUMN(struct principal, created_at, TIME),
    COLUMN_AS("disabled", struct principal, is_disabled, BOOLEAN),
    OPTIONAL_COLUMN(struct principal, issuer, TEXT),
    OPTIONAL_COLUMN(struct principal, subject, TEXT),
    END_OF_COLUMNS,
};

#define SELECT_PRINCIPAL                                                                           \
    "SELECT id, revision, name, key, roles, attributes, created_at, disabled, issuer, subject"

struct token_holder {
    struct principal principal;
    int64_t expires_at;
    bool is_replaced;
};

static const struct db_column holder_columns[] = {
    COLUMNS_OF(struct token_holder, principal, principal_columns),
    OPTIONAL_COLUMN(struct token_holder, expires_at, TIME),
    COLUMN(struct token_holder, is_replaced, BOOLEAN),
    END_OF_COLUMNS,
};

PLAIN_READ(
    find_token_holder, struct token_holder, holder_columns,
    SELECT_PRINCIPAL
    ", expires_at, is_replaced FROM principals,"
    " (SELECT principal_id, is_replaced, expires_at FROM tokens WHERE digest = $digest OFFSET 0) t"
    " WHERE id = principal_id");

bool meta_find_token_holder(struct db *db, struct arena *arena, struct digest token,
                            struct principal *principal, bool *found, struct error *err)
{
    struct token_holder holder = {0};

    if (!DB_FIND(db, find_token_holder, ARGS(arg_bytes("digest", BYTES_OF(token))), arena, &holder,
                 found, err))
        return false;
    *principal = holder.principal;
    principal->token_expires_at = holder.expires_at;
    principal->token_is_replaced = holder.is_replaced;
    return true;
}

QUERY(find_principal, struct principal, principal_columns,
      SELECT_PRINCIPAL " FROM principals WHERE key = $key AND dropped_at IS NULL");

bool meta_find_principal(struct db *db, struct arena *arena, const char *key,
                         struct principal *principal, bool *found, struct error *err)
{
    return DB_FIND(db, find_principal, ARGS(arg_text("key", key)), arena, principal, found, err);
}

QUERY(list_principals, struct principal, principal_columns,
      SELECT_PRINCIPAL
      " FROM principals WHERE key > $after AND dropped_at IS NULL ORDER BY key LIMIT $limit");

bool meta_list_principals(struct db *db, struct arena *arena, struct page *page,
                          struct principal **principals, struct error *err)
{
    return DB_PAGE(db, list_principals, ARGS(ARG_PAGE(page)), arena, page, principals, err);
}

VALUE_QUERY(inherited_roles, JSON,
            "SELECT inherited_roles((SELECT own_role_keys FROM principals WHERE id = asked))"
            " FROM unnest($ids::integer[]) WITH ORDINALITY ids (asked, place) ORDER BY place");

bool meta_inherited_roles(struct db *db, struct arena *arena, const int32_t *ids, size_t count,
                          json_t ***roles, struct error *err)
{
    return DB_ALL(db, inherited_roles, ARGS(ARG_ARRAY("ids", INTEGER, ids, count)), arena, roles,
                  &count, err);
}

VALUE_QUERY(holds_role, BOOLEAN,
            "SELECT EXISTS (SELECT FROM principals WHERE id = $id AND $key = ANY (role_keys))");

bool meta_holds_role(struct db *db, int32_t id, const char *key, bool *holds, struct error *err)
{
    return DB_ONE(db, holds_role, ARGS(arg_integer("id", id), arg_text("key", key)), NULL, holds,
                  err);
}

STATEMENT(lock_access, "SELECT lock_access()");
VALUE_QUERY(has_principals, BOOLEAN, "SELECT EXISTS (SELECT FROM principals)");

/* Two statements, so that the second sees what the lock's last holder did. */
bool meta_has_principals(struct db *db, bool *has_any, struct error *err)
{
    return db_run(db, &lock_access, NO_ARGS, err) &&
           DB_ONE(db, has_principals, NO_ARGS, NULL, has_any, err);
}

#define NEW_PRINCIPAL                                                                              \
    "new_name => $name, new_key => $key, new_roles => $roles, new_role_keys => $role_keys,"        \
    " new_attributes => $attributes"
#define ARG_NEW_PRINCIPAL(principal)                                                               \
    arg_text("name", (principal).name.text), arg_text("key", (principal).name.key),                \
        ARG_ROLES((principal).roles), arg_json("attributes", (principal).attributes)

VALUE_QUERY(create_principal, INTEGER, "SELECT create_principal(" NEW_PRINCIPAL ")");

bool meta_create_principal(struct db *db, const struct new_principal *principal, int32_t *id,
                           struct error *err)
{
    return DB_ONE(db, create_principal, ARGS(ARG_NEW_PRINCIPAL(*principal)), NULL, id, err);
}

QUERY(admit_subject, struct principal, principal_columns,
      SELECT_PRINCIPAL " FROM admit_subject(" NEW_PRINCIPAL ","
                       " issued_at => $issued_at, new_issuer => $issuer, new_subject => $subject)");

bool meta_admit_subject(struct db *db, struct arena *arena, const struct subject_claims *claims,
                        struct principal *principal, bool *found, struct error *err)
{
    return DB_FIND(db, admit_subject,
                   ARGS(ARG_NEW_PRINCIPAL(claims->principal),
                        arg_integer("issued_at", claims->issued_at),
                        arg_text("issuer", claims->issuer), arg_text("subject", claims->subject)),
                   arena, principal, found, err);
}

STATEMENT(rebind_principal, "SELECT rebind_principal($id, $subject)");

bool meta_rebind_principal(struct db *db, int32_t id, const char *subject, struct error *err)
{
    return db_run(db, &rebind_principal, ARGS(arg_integer("id", id), arg_text("subject", subject)),
                  err);
}

QUERY(update_principal, struct principal, principal_columns,
      SELECT_PRINCIPAL
      " FROM update_principal(principal => $id, new_roles => $roles,"
      " new_role_keys => $role_keys, new_attributes => $attributes, now_disabled => $is_disabled)");

bool meta_update_principal(struct db *db, struct arena *arena,
                           const struct principal_change *change, struct principal *principal,
                           struct error *err)
{
    const bool *is_disabled = change->is_disabled;

    return DB_ONE(
        db, update_principal,
        ARGS(arg_integer("id", principal->id), ARG_ROLES(change->roles),
             arg_json("attributes", change->attributes),
             arg_if(is_disabled != NULL, arg_boolean("is_disabled", is_disabled && *is_disabled))),
        arena, principal, err);
}

STATEMENT(drop_principal, "SELECT drop_principal($id)");

bool meta_drop_principal(struct db *db, int32_t id, struct error *err)
{
    return db_run(db, &drop_principal, ARGS(arg_integer("id", id)), err);
}
