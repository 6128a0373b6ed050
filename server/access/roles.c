#include "access/roles.h"

#include "base/text.h"

enum { MAX_ROLES = 1000 };

bool roles_from_json(struct arena *arena, const json_t *names, struct roles *roles,
                     struct error *err)
{
    struct param_array keys = param_array_new(arena, SQL_TEXT);
    const char **texts;
    struct name role;

    if (json_array_size(names) > MAX_ROLES)
        return fail(err, ERR_INVALID_REQUEST, "\"roles\" holds at most %d", MAX_ROLES);
    if (!json_read_strings(arena, names, "roles", &texts, err))
        return false;
    for (; *texts; texts++) {
        if (!name_parse(arena, "a role", bytes_of_text(*texts), &role, err))
            return false;
        param_array_add(&keys, param_text(role.key));
    }
    *roles = (struct roles){param_json(arena, names), param_if(names != NULL, param_array(&keys))};
    return true;
}

bool roles_of_rule(struct arena *arena, const json_t *names, struct roles *roles, struct error *err)
{
    if (names && json_array_size(names) == 0)
        return fail(err, ERR_INVALID_REQUEST,
                    "\"roles\" cannot be empty; leave it out for everyone");
    return roles_from_json(arena, names, roles, err);
}
