#include "access/claims.h"

#include <string.h>

/* A claim whose own name has dots, such as a URL, comes before the path that they would spell. */
static json_t *find_claim(struct arena *arena, json_t *claims, const char *path)
{
    json_t *claim = json_object_get(claims, path);

    if (claim)
        return claim;
    claim = claims;
    for (char *rest = arena_strdup(arena, path); rest;)
        claim = json_object_get(claim, strsep(&rest, "."));
    return claim;
}

/* Some issuers write their booleans as strings. */
static bool is_true(const json_t *flag)
{
    const char *text = json_string_value(flag);

    return text ? strcasecmp(text, "true") == 0 || strcmp(text, "1") == 0 : json_is_true(flag);
}

/*
 * Whether the issuer says that it has not verified a claim, as OpenID Connect's `email_verified`
 * and `phone_number_verified` do. Entra has `xms_edov` instead, and by default says nothing.
 */
static bool is_unverified(struct arena *arena, json_t *claims, const char *path)
{
    const json_t *flag = find_claim(arena, claims, arena_printf(arena, "%s_verified", path));

    if (!flag && strcmp(path, "email") == 0)
        flag = json_object_get(claims, "xms_edov");
    return flag && !is_true(flag);
}

/*
 * Whether the token says that its roles are to be fetched from elsewhere. `_claim_names` lists
 * such claims in OpenID Connect. Entra lists `groups` there, or sets `hasgroups`, when they do not
 * fit, and that counts too if it was to send them under another name.
 */
static bool has_overage(struct arena *arena, json_t *claims, const char *path)
{
    const json_t *elsewhere = json_object_get(claims, "_claim_names");
    bool lacks_groups =
        json_object_get(elsewhere, "groups") || is_true(json_object_get(claims, "hasgroups"));

    if (json_object_get(elsewhere, path) || json_object_getn(elsewhere, path, strcspn(path, ".")))
        return true;
    return lacks_groups && (strcmp(path, "groups") == 0 || !find_claim(arena, claims, path));
}

static void add_role(json_t *roles, const json_t *claim)
{
    if (json_is_string(claim))
        json_array_append_new(roles, json_sprintf(OIDC_PREFIX "%s", json_string_value(claim)));
}

static json_t *roles_of(struct arena *arena, const json_t *claim)
{
    json_t *roles = json_keep(arena, json_array());

    add_role(roles, claim);
    for (size_t i = 0; i < json_array_size(claim); i++)
        add_role(roles, json_array_get(claim, i));
    return roles;
}

/* An unverified claim is left out, so that a policy that tests it admits nothing. */
static json_t *attributes_of(const struct oidc_settings *settings, struct arena *arena,
                             json_t *claims)
{
    json_t *attributes = json_keep(arena, json_object());

    if (!settings->attribute_claims)
        return attributes;
    for (char *rest = arena_strdup(arena, settings->attribute_claims); rest;) {
        const char *path = strsep(&rest, ",");
        json_t *value = find_claim(arena, claims, path);
        bool is_trusted = settings->allows_unverified || !is_unverified(arena, claims, path);

        if (value && !json_is_object(value) && is_trusted)
            json_object_set(attributes, path, value);
    }
    return attributes;
}

static int64_t time_of_issue(const json_t *claims)
{
    const json_t *issued = json_object_get(claims, "iat");
    double at = json_number_value(issued ? issued : json_object_get(claims, "exp"));

    return (int64_t)MAX(0, MIN(at, (double)JSON_SAFE_MAX));
}

bool claims_identify(const struct oidc_settings *settings, struct arena *arena, json_t *claims,
                     struct identity *identity, struct error *err)
{
    const char *name = json_string_value(find_claim(arena, claims, settings->name_claim));
    const json_t *subject = json_object_get(claims, "sub");

    if (!name || !*name)
        return fail(err, ERR_UNAUTHENTICATED, "the token has no \"%s\"", settings->name_claim);
    if (subject && !json_is_string(subject))
        return fail(err, ERR_UNAUTHENTICATED, "the token's \"sub\" is not a string");
    if (!settings->allows_unverified && is_unverified(arena, claims, settings->name_claim))
        return fail(err, ERR_UNAUTHENTICATED,
                    "the issuer has not verified the token's \"%s\", so it cannot name a user",
                    settings->name_claim);
    if (has_overage(arena, claims, settings->roles_claim))
        return fail(err, ERR_UNAUTHENTICATED,
                    "the token says that its \"%s\" did not fit in it (group overage); have the "
                    "issuer send only the groups that are assigned to this application",
                    settings->roles_claim);
    *identity = (struct identity){
        .name = arena_printf(arena, OIDC_PREFIX "%s", name),
        .issuer = settings->issuer,
        .subject = json_string_value(subject),
        .roles = roles_of(arena, find_claim(arena, claims, settings->roles_claim)),
        .attributes = attributes_of(settings, arena, claims),
        .issued_at = time_of_issue(claims),
    };
    return true;
}
