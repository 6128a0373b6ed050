#include "commit/units.h"

#include <string.h>

struct admission {
    struct caller *caller;
    struct change *change;
    const struct inspection *inspection;
    struct error *err;
};

static bool load_fixed_units(const struct admission *a)
{
    struct change *change = a->change;
    struct row row;

    if (!db_query(&a->caller->db,
                  "SELECT column_id::text, unit FROM column_units WHERE table_id = $1",
                  PARAMS(param_integer(change->table->id)), &row, a->err))
        return false;
    change->fixed_units = json_keep(a->caller->arena, json_object());
    while (row_next(&row)) {
        const char *id = row_text(&row);

        json_object_set_new(change->fixed_units, id, json_string(row_text(&row)));
    }
    return true;
}

static bool refuse_unit(const struct admission *a, const struct field *field, const char *unit)
{
    const struct column *column = column_by_id(a->inspection->written_in, field->column);

    return fail(a->err, ERR_SCHEMA_MISMATCH,
                "the column \"%s\" holds counts of %s, the unit that it was first given, but the"
                " file has %s; cast it to %s",
                column_path(a->inspection->arena, column), unit, field->unit, unit);
}

static bool admit_unit(const struct admission *a, const struct field *field)
{
    const char *id = arena_printf(a->inspection->arena, "%d", field->column);
    struct change *change = a->change;

    if (!change->fixed_units && !load_fixed_units(a))
        return false;

    const char *unit = json_string_value(json_object_get(change->fixed_units, id));
    if (!unit)
        unit = json_string_value(json_object_get(change->new_units, id));
    if (unit)
        return strcmp(unit, field->unit) == 0 || refuse_unit(a, field, unit);
    if (!change->new_units)
        change->new_units = json_keep(a->caller->arena, json_object());
    json_object_set_new(change->new_units, id, json_string(field->unit));
    return true;
}

static bool admit_field(const struct admission *a, const struct field *field)
{
    for (size_t i = 0; i < field->count; i++)
        if (!admit_field(a, &field->children[i]))
            return false;
    return !field->unit || !field->column || admit_unit(a, field);
}

bool units_admit(struct caller *caller, struct change *change, const struct inspection *inspection,
                 struct error *err)
{
    const struct admission a = {caller, change, inspection, err};

    return inspection->footer.rows == 0 || admit_field(&a, inspection->footer.root);
}
