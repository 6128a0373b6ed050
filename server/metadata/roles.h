/* Roles as principals, policies and masks store them. access/roles.h says what the keys are. */
#ifndef TARN_METADATA_ROLES_H
#define TARN_METADATA_ROLES_H

#include "base/json.h"

struct roles {
    const json_t *names; /* as they were written, or NULL for no list at all */
    const char **keys;
    size_t key_count;
};

/* Gives a statement $roles and $role_keys. */
#define ARG_ROLES(roles)                                                                           \
    arg_json("roles", (roles).names),                                                              \
        arg_if((roles).names != NULL,                                                              \
               ARG_ARRAY("role_keys", TEXT, (roles).keys, (roles).key_count))

#endif
