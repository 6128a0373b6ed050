#include "access/principals.h"

#include <string.h>

#include "access/roles.h"
#include "access/scope.h"
#include "base/crypto.h"
#include "expr/literal.h"

#define FIRST_ADMIN "admin"

enum { MAX_ATTRIBUTES = 100 };

static bool is_attribute_value(struct arena *arena, const json_t *value)
{
    struct literal literal;

    if (!json_is_array(value))
        return literal_from_json(arena, value, &literal);
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!literal_from_json(arena, json_array_get(value, i), &literal))
            return false;
    return true;
}

static bool check_attributes(struct arena *arena, json_t *attributes, struct error *err)
{
    json_t *seen = json_keep(arena, json_object()), *value;
    const char *text;
    struct name name;

    if (json_object_size(attributes) > MAX_ATTRIBUTES)
        return fail(err, ERR_INVALID_REQUEST, "\"attributes\" holds at most %d", MAX_ATTRIBUTES);
    json_object_foreach (attributes, text, value) {
        if (!name_parse(arena, "an attribute", bytes_of_text(text), &name, err))
            return false;
        if (json_object_get(seen, name.key))
            return fail(err, ERR_INVALID_REQUEST,
                        "the attribute \"%s\" is given twice; names match whatever their case",
                        text);
        if (!is_attribute_value(arena, value))
            return fail(
                err, ERR_INVALID_REQUEST,
                "the attribute \"%s\" must be a string, a number, a boolean or a list of them",
                text);
        json_object_set(seen, name.key, json_true());
    }
    return true;
}

static bool insert(struct db *db, const char *text, struct principal_spec spec, const char **token,
                   struct error *err)
{
    struct buf secret = {.arena = db->arena};
    uint8_t random[32];
    struct roles roles;
    struct name name;

    spec.roles = spec.roles ? spec.roles : json_keep(db->arena, json_array());
    spec.attributes = spec.attributes ? spec.attributes : json_keep(db->arena, json_object());
    if (!name_parse(db->arena, "a principal", bytes_of_text(text), &name, err) ||
        !roles_from_json(db->arena, spec.roles, &roles, err) ||
        !check_attributes(db->arena, spec.attributes, err))
        return false;
    random_fill(random, sizeof(random));
    buf_text(&secret, "tarn_"); /* so that a leaked one can be recognised */
    buf_base64url(&secret, BYTES_OF(random));
    *token = buf_string(&secret);

    struct digest digest = digest_of(buf_bytes(&secret));
    return db_query(db, "SELECT create_principal($1, $2, $3, $4, $5, $6)",
                    PARAMS(param_text(name.text), param_text(name.key), roles.names, roles.keys,
                           param_json(db->arena, spec.attributes), param_bytea(BYTES_OF(digest))),
                    NULL, err);
}

bool principals_create(struct caller *caller, const char *name, struct principal_spec spec,
                       const char **token, struct error *err)
{
    return access_open_catalog(caller, PRIVILEGE_ADMIN, err) &&
           insert(&caller->db, name, spec, token, err);
}

bool principals_create_first(struct db *db, const char **token, struct error *err)
{
    struct principal_spec spec = {json_keep(db->arena, json_pack("[s]", FIRST_ADMIN))};
    struct row row;

    *token = NULL;
    if (!db_script(db, "SELECT pg_advisory_xact_lock(access_locks(), 0)", err) ||
        !db_query_row(db, "SELECT EXISTS (SELECT FROM principals)", NO_PARAMS, &row, err))
        return false;
    return row_boolean(&row) ||
           (insert(db, FIRST_ADMIN, spec, token, err) &&
            db_query(db, "SELECT change_grant(0, $1, $1, $2, 0)",
                     PARAMS(param_text(FIRST_ADMIN),
                            param_integer(PRIVILEGE_ADMIN | PRIVILEGE_BYPASS_POLICIES)),
                     NULL, err));
}

bool principals_find(struct caller *caller, const char *text, struct principal *principal,
                     struct error *err)
{
    struct name name;
    struct row row;

    if (!access_open_catalog(caller, PRIVILEGE_ADMIN, err) ||
        !name_parse(caller->arena, "a principal", bytes_of_text(text), &name, err) ||
        !db_query(&caller->db,
                  "SELECT " PRINCIPAL_COLUMNS
                  " FROM principals WHERE key = $1 AND dropped_at IS NULL",
                  PARAMS(param_text(name.key)), &row, err))
        return false;
    if (!row_next(&row))
        return fail(err, ERR_NOT_FOUND, "there is no principal \"%s\"", name.text);
    return principal_read(caller->arena, &row, principal, err);
}

bool principals_list(struct caller *caller, struct page *page, struct principal **principals,
                     struct error *err)
{
    struct row rows;

    if (!access_open_catalog(caller, PRIVILEGE_ADMIN, err) ||
        !db_query(&caller->db,
                  "SELECT key, " PRINCIPAL_COLUMNS " FROM principals"
                  " WHERE key > $1 AND dropped_at IS NULL ORDER BY key LIMIT $2",
                  PARAMS(param_text(page->after), page_limit(page)), &rows, err))
        return false;
    *principals = ARENA_ARRAY(caller->arena, struct principal, row_count(&rows));
    for (struct principal *principal = *principals; page_next(page, &rows); principal++)
        if (!principal_read(caller->arena, &rows, principal, err))
            return false;
    return true;
}

bool principals_update(struct caller *caller, const char *name, struct principal_spec spec,
                       struct principal *principal, struct error *err)
{
    struct roles roles;
    struct row row;

    return principals_find(caller, name, principal, err) &&
           roles_from_json(caller->arena, spec.roles, &roles, err) &&
           check_attributes(caller->arena, spec.attributes, err) &&
           db_query_row(&caller->db,
                        "SELECT " PRINCIPAL_COLUMNS " FROM update_principal($1, $2, $3, $4)",
                        PARAMS(param_integer(principal->id), roles.names, roles.keys,
                               param_json(caller->arena, spec.attributes)),
                        &row, err) &&
           principal_read(caller->arena, &row, principal, err);
}

bool principals_drop(struct caller *caller, const char *name, struct error *err)
{
    struct principal principal;

    return principals_find(caller, name, &principal, err) &&
           db_query(&caller->db, "SELECT drop_principal($1)", PARAMS(param_integer(principal.id)),
                    NULL, err);
}
