#include "commit/units.h"

#include <string.h>

struct unit_check {
    struct caller *caller;
    struct change *change;
    const struct inspection *inspection;
    struct error *err;
};

static void note_unit(struct arena *arena, struct change *change, struct column_unit known)
{
    json_object_set_new(change->known_units, arena_printf(arena, "%d", known.column_id),
                        json_string(known.unit));
}

static bool load_fixed_units(const struct unit_check *check)
{
    struct arena *arena = check->caller->arena;
    struct column_unit *fixed;
    size_t count;

    if (!meta_list_units(&check->caller->db, arena, check->change->table->lineage, &fixed, &count,
                         check->err))
        return false;
    check->change->known_units = json_keep(arena, json_object());
    for (size_t i = 0; i < count; i++)
        note_unit(arena, check->change, fixed[i]);
    return true;
}

static bool refuse_unit(const struct unit_check *check, const struct field *field, const char *unit)
{
    const struct column *column = column_by_id(check->inspection->written_in, field->column);

    return fail(check->err, ERR_SCHEMA_MISMATCH,
                "the column \"%s\" holds counts of %s, the unit that it was first given, but the"
                " file has %s; cast it to %s",
                column_path(check->inspection->arena, column), unit, field->unit, unit);
}

static bool admit_unit(const struct unit_check *check, const struct field *field)
{
    const char *id = arena_printf(check->inspection->arena, "%d", field->column);
    struct change *change = check->change;

    if (!change->known_units && !load_fixed_units(check))
        return false;

    const char *unit = json_string_value(json_object_get(change->known_units, id));
    if (unit)
        return strcmp(unit, field->unit) == 0 || refuse_unit(check, field, unit);

    const struct column_unit first = {field->column,
                                      arena_strdup(check->caller->arena, field->unit)};
    *ARENA_PUSH(check->caller->arena, change->new_units, change->new_unit_count) = first;
    note_unit(check->caller->arena, change, first);
    return true;
}

static bool admit_field(const struct unit_check *check, const struct field *field)
{
    for (size_t i = 0; i < field->count; i++)
        if (!admit_field(check, &field->children[i]))
            return false;
    return !field->unit || !field->column || admit_unit(check, field);
}

bool units_admit(struct caller *caller, struct change *change, const struct inspection *inspection,
                 struct error *err)
{
    const struct unit_check check = {
        .caller = caller, .change = change, .inspection = inspection, .err = err};

    return inspection->footer.rows == 0 || admit_field(&check, inspection->footer.root);
}
