/* A list of roles, as principals and policies store it. */
#ifndef TARN_ACCESS_ROLES_H
#define TARN_ACCESS_ROLES_H

#include "base/json.h"
#include "db/param.h"

struct roles {
    struct param names; /* JSON, as written */
    struct param keys;  /* text[], folded */
};

/* Both parameters are NULL if `names` is. */
MUST_USE bool roles_from_json(struct arena *arena, const json_t *names, struct roles *roles,
                              struct error *err);
/* For those whom a policy or a mask applies to, which cannot be nobody. */
MUST_USE bool roles_of_rule(struct arena *arena, const json_t *names, struct roles *roles,
                            struct error *err);

#endif
