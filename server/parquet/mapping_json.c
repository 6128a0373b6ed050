/* The stored form of a mapping, which is also what a plan hands to a client that accepts it. */
#include "parquet/mapping.h"

#include <inttypes.h>
#include <string.h>

#include "base/json.h"

static const char *const form_names[FORM_COUNT] = {
    [FORM_USUAL] = "usual",   [FORM_NULL] = "null",   [FORM_MILLIS] = "millis",
    [FORM_INT96] = "int96",   [FORM_OTHER] = "other", [FORM_INLINE] = "inline",
    [FORM_JULIAN] = "julian", [FORM_RANGE] = "range", [FORM_SPLIT] = "split",
    [FORM_WIDE] = "wide",
};

/* By hand, since every commit does it. */
static void write_fields(struct buf *out, const struct field *parent)
{
    for (size_t i = 0; i < parent->count; i++) {
        const struct field *field = &parent->children[i];

        buf_text(out, i ? ",{\"name\":" : "[{\"name\":");
        buf_json_string(out, field->name);
        buf_text(out, ",\"type\":");
        buf_json_string(out, type_name(out->arena, field->type));
        if (field->column) {
            buf_text(out, ",\"id\":");
            buf_integer(out, field->column);
        }
        if (field->form != FORM_USUAL)
            buf_printf(out, ",\"form\":\"%s\"", form_names[field->form]);
        if (field->form == FORM_RANGE)
            buf_printf(out, ",\"start\":%" PRId64 ",\"step\":%" PRId64, field->start, field->step);
        if (field->count) {
            buf_text(out, ",\"children\":");
            write_fields(out, field);
        }
        buf_byte(out, '}');
    }
    buf_byte(out, ']');
}

const char *mapping_to_json(struct arena *arena, const struct field *root)
{
    struct buf out = {.arena = arena};

    write_fields(&out, root);
    return buf_string(&out);
}

static bool read_fields(struct arena *arena, json_t *fields, struct field *parent,
                        struct error *err)
{
    parent->count = json_array_size(fields);
    parent->children = ARENA_ARRAY(arena, struct field, parent->count);
    for (size_t i = 0; i < parent->count; i++) {
        struct field *field = &parent->children[i];
        const char *type, *form = form_names[FORM_USUAL];
        json_t *children = NULL;
        int64_t id = 0;

        if (!json_read(json_array_get(fields, i),
                       MEMBERS({"name", .string = &field->name, .required = true},
                               {"type", .string = &type, .required = true},
                               {"id", .integer = &id, .max = INT32_MAX}, {"form", .string = &form},
                               {"start", .integer = &field->start, INT64_MIN, INT64_MAX},
                               {"step", .integer = &field->step, INT64_MIN, INT64_MAX},
                               {"children", .array = &children}),
                       err) ||
            !type_take(&type, &field->type, err) || !read_fields(arena, children, field, err))
            return false;
        field->column = (int)id;
        while (strcmp(form_names[field->form], form) != 0)
            if (++field->form == FORM_COUNT)
                return fail(err, ERR_INTERNAL, "unknown form \"%s\"", form);
        field->needs_worker |= field->form >= FORM_JULIAN;
        parent->needs_worker |= field->needs_worker;
    }
    return true;
}

bool mapping_from_json(struct arena *arena, const char *text, const struct field **root,
                       struct error *err)
{
    struct field *tree = ARENA_NEW(arena, struct field);
    json_t *fields;

    tree->type.kind = TYPE_STRUCT;
    *root = tree;
    return json_parse(arena, bytes_of_text(text), &fields, err) &&
           read_fields(arena, fields, tree, err);
}
