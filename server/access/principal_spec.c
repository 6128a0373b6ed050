#include "access/principal_spec.h"

#include "access/attributes.h"

bool principal_spec_parse(struct arena *arena, const char *name, struct principal_spec spec,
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

/* OpenID Connect allows a subject 255 bytes, as many as a name. */
bool principal_check_subject(struct arena *arena, const char *subject, struct error *err)
{
    struct name name;

    return !subject || name_parse(arena, "a subject", bytes_of_text(subject), &name, err);
}
