#include "access/attributes.h"

#include "base/text.h"
#include "expr/literal.h"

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

bool attributes_check(struct arena *arena, json_t *attributes, struct error *err)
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
