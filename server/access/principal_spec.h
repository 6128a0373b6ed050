/* Checks the name, roles and attributes that an admin or an issuer gives a principal. Pure. */
#ifndef TARN_ACCESS_PRINCIPAL_SPEC_H
#define TARN_ACCESS_PRINCIPAL_SPEC_H

#include "access/roles.h"
#include "metadata/principals.h"

/* NULL stands for none in a new principal, and for no change in an update. */
struct principal_spec {
    json_t *roles, *attributes;
    const bool *is_disabled;
    const char *subject; /* to which an update binds an issuer's user */
};

/* Gives the record to store. `use` is ROLES_HELD or ROLES_CLAIMED. */
MUST_USE bool principal_spec_parse(struct arena *arena, const char *name,
                                   struct principal_spec spec, enum role_use use,
                                   struct new_principal *principal, struct error *err);
/* `subject` may be NULL. */
MUST_USE bool principal_check_subject(struct arena *arena, const char *subject, struct error *err);

#endif
