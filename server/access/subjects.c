#include "access/subjects.h"

#include <string.h>

#include "access/principal_spec.h"

static bool is_same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool check_binding(const struct principal *principal, const struct identity *identity,
                          struct error *err)
{
    bool is_same_user = is_same_text(principal->issuer, identity->issuer) &&
                        is_same_text(principal->subject, identity->subject);

    if (is_same_user && principal->is_disabled)
        return true; /* whatever its name, the caller refuses it for being disabled */
    if (strcmp(principal->name, identity->name) != 0)
        return fail(err, ERR_UNAUTHENTICATED, "another user has this name, in another case");
    if (!is_same_user)
        return fail(
            err, ERR_UNAUTHENTICATED,
            "the name \"%s\" is bound to another subject or issuer; an admin can rebind it by "
            "setting the principal's \"subject\"",
            identity->name);
    return true;
}

bool subject_admit(struct db *db, struct arena *scratch, const struct identity *identity,
                   struct arena *home, struct principal *principal, struct error *err)
{
    struct principal_spec spec = {.roles = identity->roles, .attributes = identity->attributes};
    struct subject_claims claims = {
        .issuer = identity->issuer, .subject = identity->subject, .issued_at = identity->issued_at};
    bool found;

    if (!principal_spec_parse(scratch, identity->name, spec, ROLES_CLAIMED, &claims.principal,
                              err) ||
        !principal_check_subject(scratch, identity->subject, err)) {
        err->code = ERR_UNAUTHENTICATED;
        return fail_within(err, "the token's claims");
    }
    if (!meta_admit_subject(db, home, &claims, principal, &found, err))
        return false;
    if (!found)
        return fail(err, ERR_UNAUTHENTICATED, "the principal has just been dropped");
    return check_binding(principal, identity, err);
}
