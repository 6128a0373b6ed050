#include "access/principals.h"

#include <string.h>

#include "access/attributes.h"
#include "access/roles.h"
#include "access/scope.h"
#include "access/tokens.h"

#define FIRST_ADMIN "admin"

/* A principal's first five parameters, which are checked here. */
static bool describe(struct arena *arena, const char *text, struct principal_spec spec,
                     enum role_use use, struct param params[5], struct error *err)
{
    struct roles roles;
    struct name name;

    spec.roles = spec.roles ? spec.roles : json_keep(arena, json_array());
    spec.attributes = spec.attributes ? spec.attributes : json_keep(arena, json_object());
    if (!name_parse(arena, "a principal", bytes_of_text(text), &name, err) ||
        !roles_from_json(arena, spec.roles, use, &roles, err) ||
        !attributes_check(arena, spec.attributes, err))
        return false;
    params[0] = param_text(name.text);
    params[1] = param_text(name.key);
    params[2] = roles.names;
    params[3] = roles.keys;
    params[4] = param_json(arena, spec.attributes);
    return true;
}

bool principal_check_own(const char *name, struct error *err)
{
    return !oidc_has_prefix(name) || fail(err, ERR_INVALID_REQUEST,
                                          "a principal whose name begins with \"" OIDC_PREFIX
                                          "\" is described by its issuer");
}

static bool insert(struct db *db, const char *name, struct principal_spec spec, const char **token,
                   struct error *err)
{
    struct param params[5 + 1] = {0};
    struct row row;

    return principal_check_own(name, err) &&
           describe(db->arena, name, spec, ROLES_HELD, params, err) &&
           db_query_row(db, "SELECT create_principal($1, $2, $3, $4, $5)", params, &row, err) &&
           tokens_create(db, row_integer(&row), 0, &(struct token_record){0}, token, err);
}

/* The right to change principals. */
static bool open_for_change(struct caller *caller, struct error *err)
{
    return access_open_catalog(caller, PRIVILEGE_ADMIN, err) &&
           caller_check_not_replaced(caller, err);
}

bool principals_create(struct caller *caller, const char *name, struct principal_spec spec,
                       const char **token, struct error *err)
{
    return open_for_change(caller, err) && insert(&caller->db, name, spec, token, err);
}

/* OpenID Connect allows a subject 255 bytes, as many as a name. */
static bool check_subject(struct arena *arena, const char *subject, struct error *err)
{
    struct name name;

    return !subject || name_parse(arena, "a subject", bytes_of_text(subject), &name, err);
}

static bool is_same(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool check_binding(const struct principal *principal, const struct identity *identity,
                          struct error *err)
{
    bool is_bound_to_it = is_same(principal->issuer, identity->issuer) &&
                          is_same(principal->subject, identity->subject);

    if (is_bound_to_it && principal->is_disabled)
        return true; /* under any name; it is refused for being disabled */
    if (strcmp(principal->name, identity->name) != 0)
        return fail(err, ERR_UNAUTHENTICATED, "another user has this name, in another case");
    return is_bound_to_it ||
           fail(err, ERR_UNAUTHENTICATED,
                "the name \"%s\" is bound to another subject or issuer; an admin can rebind it by "
                "setting the principal's \"subject\"",
                identity->name);
}

bool principals_admit(struct db *db, const struct identity *identity, struct arena *home,
                      struct principal *principal, struct error *err)
{
    struct principal_spec spec = {identity->roles, identity->attributes};
    struct param params[8 + 1] = {[5] = param_bigint(identity->issued_at),
                                  param_text(identity->issuer),
                                  param_text(identity->subject)};
    struct row row;

    if (!describe(db->arena, identity->name, spec, ROLES_CLAIMED, params, err) ||
        !check_subject(db->arena, identity->subject, err)) {
        err->code = ERR_UNAUTHENTICATED;
        return fail_within(err, "the token's claims");
    }
    if (!db_query(db,
                  "SELECT " PRINCIPAL_COLUMNS " FROM admit_subject($1, $2, $3, $4, $5, $6, $7, $8)",
                  params, &row, err))
        return false;
    if (!row_next(&row))
        return fail(err, ERR_UNAUTHENTICATED, "the principal has just been dropped");
    return principal_read(home, &row, principal, err) && check_binding(principal, identity, err);
}

static bool restore_first_admin(struct db *db, const char **token, struct error *err)
{
    struct principal_spec spec = {json_keep(db->arena, json_pack("[s]", FIRST_ADMIN))};
    struct row row;

    if (!db_query(db, "SELECT change_grant(0, $1, $1, $2, 0)",
                  PARAMS(param_text(FIRST_ADMIN),
                         param_integer(PRIVILEGE_ADMIN | PRIVILEGE_BYPASS_POLICIES)),
                  NULL, err) ||
        !db_query(db,
                  "SELECT (update_principal(id, $2, ARRAY[$1], NULL, false)).id FROM principals"
                  " WHERE key = $1 AND dropped_at IS NULL",
                  PARAMS(param_text(FIRST_ADMIN), param_json(db->arena, spec.roles)), &row, err))
        return false;
    if (!row_next(&row))
        return insert(db, FIRST_ADMIN, spec, token, err);
    return tokens_create(db, row_integer(&row), 0, &(struct token_record){0}, token, err);
}

bool principals_first_token(struct db *db, bool again, const char **token, struct error *err)
{
    struct row row;

    *token = NULL;
    if (!db_script(db, "SELECT pg_advisory_xact_lock(access_locks(), 0)", err) ||
        !db_query_row(db, "SELECT EXISTS (SELECT FROM principals)", NO_PARAMS, &row, err))
        return false;
    return (row_boolean(&row) && !again) || restore_first_admin(db, token, err);
}

static bool find(struct caller *caller, const char *text, struct principal *principal,
                 struct error *err)
{
    struct name name;
    struct row row;

    if (!name_parse(caller->arena, "a principal", bytes_of_text(text), &name, err) ||
        !db_query(&caller->db,
                  "SELECT " PRINCIPAL_COLUMNS
                  " FROM principals WHERE key = $1 AND dropped_at IS NULL",
                  PARAMS(param_text(name.key)), &row, err))
        return false;
    if (!row_next(&row))
        return fail(err, ERR_NOT_FOUND, "there is no principal \"%s\"", name.text);
    return principal_read(caller->arena, &row, principal, err);
}

bool principals_find(struct caller *caller, const char *name, struct principal *principal,
                     struct error *err)
{
    return access_open_catalog(caller, PRIVILEGE_ADMIN, err) && find(caller, name, principal, err);
}

bool principals_act_as(struct caller *caller, const char *name, bool is_preview, struct error *err)
{
    struct principal *other = ARENA_NEW(caller->arena, struct principal);

    if (!(is_preview && access_open_catalog(caller, PRIVILEGE_ADMIN, err)) &&
        !access_open_catalog(caller, PRIVILEGE_IMPERSONATE, err))
        return false;
    if (!find(caller, name, other, err)) {
        err->code = err->code == ERR_NOT_FOUND ? ERR_FORBIDDEN : err->code;
        return false;
    }
    if (other->is_disabled)
        return fail(err, ERR_FORBIDDEN, "the principal \"%s\" has been disabled", other->name);
    caller->actor = caller->principal;
    caller->principal = other;
    return true;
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

static bool rebind(struct db *db, const struct principal *principal, const char *subject,
                   struct error *err)
{
    if (!oidc_has_prefix(principal->name))
        return fail(err, ERR_INVALID_REQUEST, "only an issuer's user has a \"subject\"");
    return check_subject(db->arena, subject, err) &&
           db_query(db, "SELECT rebind_principal($1, $2)",
                    PARAMS(param_integer(principal->id), param_text(subject)), NULL, err);
}

bool principals_update(struct caller *caller, const char *name, struct principal_spec spec,
                       struct principal *principal, struct error *err)
{
    struct roles roles;
    struct row row;

    if (!open_for_change(caller, err) || !find(caller, name, principal, err))
        return false;
    if ((spec.roles || spec.attributes) && !principal_check_own(name, err))
        return false;
    if (spec.subject && !rebind(&caller->db, principal, spec.subject, err))
        return false;
    return roles_from_json(caller->arena, spec.roles, ROLES_HELD, &roles, err) &&
           attributes_check(caller->arena, spec.attributes, err) &&
           db_query_row(&caller->db,
                        "SELECT " PRINCIPAL_COLUMNS " FROM update_principal($1, $2, $3, $4, $5)",
                        PARAMS(param_integer(principal->id), roles.names, roles.keys,
                               param_json(caller->arena, spec.attributes),
                               param_if(spec.is_disabled != NULL,
                                        param_boolean(spec.is_disabled && *spec.is_disabled))),
                        &row, err) &&
           principal_read(caller->arena, &row, principal, err);
}

bool principals_drop(struct caller *caller, const char *name, struct error *err)
{
    struct principal principal;

    return open_for_change(caller, err) && find(caller, name, &principal, err) &&
           db_query(&caller->db, "SELECT drop_principal($1)", PARAMS(param_integer(principal.id)),
                    NULL, err);
}
