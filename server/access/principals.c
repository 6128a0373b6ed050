#include "access/principals.h"

#include <string.h>

#include "access/attributes.h"
#include "access/roles.h"
#include "access/scope.h"
#include "access/tokens.h"
#include "metadata/grants.h"

#define FIRST_ADMIN "admin"

/* Checks what a new principal is to have. */
static bool describe(struct arena *arena, const char *name, struct principal_spec spec,
                     enum role_use use, struct new_principal *principal, struct error *err)
{
    spec.roles = spec.roles ? spec.roles : json_keep(arena, json_array());
    spec.attributes = spec.attributes ? spec.attributes : json_keep(arena, json_object());
    principal->attributes = spec.attributes;
    if (!name_parse(arena, "a principal", bytes_of_text(name), &principal->name, err))
        return false;
    return roles_from_json(arena, spec.roles, use, &principal->roles, err) &&
           attributes_check(arena, spec.attributes, err);
}

bool principal_check_own(const char *name, struct error *err)
{
    return !oidc_has_prefix(name) || fail(err, ERR_INVALID_REQUEST,
                                          "a principal whose name begins with \"" OIDC_PREFIX
                                          "\" is described by its issuer");
}

static bool insert(struct db *db, struct arena *arena, const char *name, struct principal_spec spec,
                   const char **token, struct error *err)
{
    struct new_principal principal;
    int32_t id;

    if (!principal_check_own(name, err) ||
        !describe(arena, name, spec, ROLES_HELD, &principal, err))
        return false;
    if (!meta_create_principal(db, &principal, &id, err))
        return false;
    return tokens_create(db, arena, id, 0, &(struct token_record){0}, token, err);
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
    return open_for_change(caller, err) &&
           insert(&caller->db, caller->arena, name, spec, token, err);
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

bool principals_admit(struct db *db, struct arena *scratch, const struct identity *identity,
                      struct arena *home, struct principal *principal, struct error *err)
{
    struct principal_spec spec = {identity->roles, identity->attributes};
    struct subject_claims claims = {
        .issuer = identity->issuer, .subject = identity->subject, .issued_at = identity->issued_at};
    bool found;

    if (!describe(scratch, identity->name, spec, ROLES_CLAIMED, &claims.principal, err) ||
        !check_subject(scratch, identity->subject, err)) {
        err->code = ERR_UNAUTHENTICATED;
        return fail_within(err, "the token's claims");
    }
    if (!meta_admit_subject(db, home, &claims, principal, &found, err))
        return false;
    if (!found)
        return fail(err, ERR_UNAUTHENTICATED, "the principal has just been dropped");
    return check_binding(principal, identity, err);
}

static bool restore_first_admin(struct db *db, struct arena *arena, const char **token,
                                struct error *err)
{
    const struct name role = {FIRST_ADMIN, FIRST_ADMIN};
    json_t *roles = json_keep(arena, json_pack("[s]", FIRST_ADMIN));
    const struct principal_change change = {{roles, (const char *[]){FIRST_ADMIN}, 1},
                                            .is_disabled = &(bool){false}};
    struct principal admin;
    unsigned held;
    bool found;

    if (!meta_change_grant(db, CATALOG_SCOPE, role, PRIVILEGE_ADMIN | PRIVILEGE_BYPASS_POLICIES, 0,
                           &held, err))
        return false;
    if (!meta_find_principal(db, arena, FIRST_ADMIN, &admin, &found, err))
        return false;
    if (!found)
        return insert(db, arena, FIRST_ADMIN, (struct principal_spec){roles}, token, err);
    if (!meta_update_principal(db, arena, &change, &admin, err))
        return false;
    return tokens_create(db, arena, admin.id, 0, &(struct token_record){0}, token, err);
}

bool principals_first_token(struct db *db, struct arena *arena, bool again, const char **token,
                            struct error *err)
{
    bool has_any;

    *token = NULL;
    if (!meta_has_principals(db, &has_any, err))
        return false;
    return (has_any && !again) || restore_first_admin(db, arena, token, err);
}

static bool find(struct caller *caller, const char *text, struct principal *principal,
                 struct error *err)
{
    struct name name;
    bool found;

    *principal = (struct principal){0};
    if (!name_parse(caller->arena, "a principal", bytes_of_text(text), &name, err))
        return false;
    if (!meta_find_principal(&caller->db, caller->arena, name.key, principal, &found, err))
        return false;
    return found || fail(err, ERR_NOT_FOUND, "there is no principal \"%s\"", name.text);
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
    return access_open_catalog(caller, PRIVILEGE_ADMIN, err) &&
           meta_list_principals(&caller->db, caller->arena, page, principals, err);
}

static bool rebind(struct caller *caller, const struct principal *principal, const char *subject,
                   struct error *err)
{
    if (!oidc_has_prefix(principal->name))
        return fail(err, ERR_INVALID_REQUEST, "only an issuer's user has a \"subject\"");
    return check_subject(caller->arena, subject, err) &&
           meta_rebind_principal(&caller->db, principal->id, subject, err);
}

bool principals_update(struct caller *caller, const char *name, struct principal_spec spec,
                       struct principal *principal, struct error *err)
{
    struct principal_change change = {.attributes = spec.attributes,
                                      .is_disabled = spec.is_disabled};

    if (!open_for_change(caller, err) || !find(caller, name, principal, err))
        return false;
    if ((spec.roles || spec.attributes) && !principal_check_own(name, err))
        return false;
    if (spec.subject && !rebind(caller, principal, spec.subject, err))
        return false;
    if (!roles_from_json(caller->arena, spec.roles, ROLES_HELD, &change.roles, err) ||
        !attributes_check(caller->arena, spec.attributes, err))
        return false;
    return meta_update_principal(&caller->db, caller->arena, &change, principal, err);
}

bool principals_drop(struct caller *caller, const char *name, struct error *err)
{
    struct principal principal;

    return open_for_change(caller, err) && find(caller, name, &principal, err) &&
           meta_drop_principal(&caller->db, principal.id, err);
}
