#include "parquet/element.h"

/* By ConvertedType, which writers set beside or instead of a LogicalType. */
static const struct annotation converted_types[] = {
    {LOGICAL_STRING},
    {LOGICAL_MAP},
    {LOGICAL_MAP}, /* MAP_KEY_VALUE, which some writers put in MAP's place */
    {LOGICAL_LIST},
    {LOGICAL_ENUM},
    {LOGICAL_DECIMAL},
    {LOGICAL_DATE},
    {LOGICAL_TIME, .unit = UNIT_MILLIS},
    {LOGICAL_TIME, .unit = UNIT_MICROS},
    {LOGICAL_TIMESTAMP, .unit = UNIT_MILLIS},
    {LOGICAL_TIMESTAMP, .unit = UNIT_MICROS},
    {LOGICAL_INTEGER, 8},
    {LOGICAL_INTEGER, 16},
    {LOGICAL_INTEGER, 32},
    {LOGICAL_INTEGER, 64},
    {LOGICAL_INTEGER, 8, .is_signed = true},
    {LOGICAL_INTEGER, 16, .is_signed = true},
    {LOGICAL_INTEGER, 32, .is_signed = true},
    {LOGICAL_INTEGER, 64, .is_signed = true},
    {LOGICAL_JSON},
    {LOGICAL_BSON},
    {LOGICAL_INTERVAL},
    {LOGICAL_UNKNOWN},
    {LOGICAL_UNKNOWN},
    {LOGICAL_NULL}, /* never in the standard, but Arrow wrote it */
};

static void read_parameter(struct thrift *t, struct thrift_item f, struct element *element)
{
    struct annotation *note = &element->annotation;
    bool clock = note->logical == LOGICAL_TIME || note->logical == LOGICAL_TIMESTAMP;

    if (note->logical == LOGICAL_DECIMAL && (f.id == 1 || f.id == 2))
        *(f.id == 1 ? &element->scale : &element->precision) = thrift_integer(t, f);
    else if (note->logical == LOGICAL_INTEGER && f.id == 1)
        note->bits = thrift_integer(t, f);
    else if (note->logical == LOGICAL_INTEGER && f.id == 2)
        note->is_signed = thrift_boolean(t, f);
    else if (clock && f.id == 1)
        note->utc = thrift_boolean(t, f);
    else if (clock && f.id == 2)
        note->unit = (enum time_unit)thrift_choice(t, f);
    else
        thrift_skip(t, f);
}

static void read_logical_type(struct thrift *t, struct thrift_item item, struct element *element)
{
    for (struct thrift_item member = thrift_struct(t, item); thrift_next(t, &member);) {
        bool known = member.id > LOGICAL_NONE && member.id < LOGICAL_UNKNOWN;

        element->annotation =
            (struct annotation){known ? (enum logical_type)member.id : LOGICAL_UNKNOWN};
        for (struct thrift_item f = thrift_struct(t, member); thrift_next(t, &f);)
            read_parameter(t, f, element);
    }
}

struct element element_read(struct thrift *t, struct thrift_item item)
{
    struct element element = {.physical = PHYSICAL_NONE, .converted = -1};
    int64_t scale = 0, precision = 0;

    for (struct thrift_item f = thrift_struct(t, item); thrift_next(t, &f);) {
        switch (f.id) {
        case 1:
            element.physical = (enum physical_type)thrift_integer(t, f);
            break;
        case 2:
            element.length = thrift_integer(t, f);
            break;
        case 3:
            element.repetition = (enum repetition)thrift_integer(t, f);
            break;
        case 4:
            element.name = thrift_binary(t, f);
            break;
        case 5:
            element.children = thrift_integer(t, f);
            break;
        case 6:
            element.converted = thrift_integer(t, f);
            break;
        case 7:
            scale = thrift_integer(t, f);
            break;
        case 8:
            precision = thrift_integer(t, f);
            break;
        case 10:
            read_logical_type(t, f, &element);
            break;
        default:
            thrift_skip(t, f);
        }
    }
    if (element.annotation.logical == LOGICAL_NONE && element.converted >= 0) {
        element.annotation = (size_t)element.converted < COUNT_OF(converted_types)
                                 ? converted_types[element.converted]
                                 : (struct annotation){LOGICAL_UNKNOWN};
        element.annotation.legacy = true;
    }
    if (element.precision == 0) {
        element.scale = scale;
        element.precision = precision;
    }
    element.annotation.is_partial = element.scale != scale || element.precision != precision;
    return element;
}

int64_t element_converted_type(const struct element *element)
{
    const struct annotation *note = &element->annotation;

    for (size_t i = 0; note->logical != LOGICAL_NULL && i < COUNT_OF(converted_types); i++) {
        const struct annotation *old = &converted_types[i];

        if (old->logical == note->logical && old->bits == note->bits &&
            old->is_signed == note->is_signed && old->unit == note->unit)
            return (int64_t)i;
    }
    return -1;
}

bool element_is_disputed(const struct element *element)
{
    const struct annotation *note = &element->annotation;
    bool goes_without_saying = note->logical == LOGICAL_TIME ||
                               note->logical == LOGICAL_TIMESTAMP ||
                               (note->is_signed && note->bits >= 32);

    if (note->legacy || (goes_without_saying && element->converted < 0))
        return false;
    return note->is_partial || element->converted != element_converted_type(element);
}

bool element_unsupported(const struct element *element, struct error *err)
{
    static const char *const names[LOGICAL_UNKNOWN + 1] = {
        [LOGICAL_INTERVAL] = "the INTERVAL type",
        [LOGICAL_VARIANT] = "the VARIANT type",
        [LOGICAL_GEOMETRY] = "the GEOMETRY type",
        [LOGICAL_GEOGRAPHY] = "the GEOGRAPHY type",
        [LOGICAL_UNKNOWN] = "a logical type newer than this server",
    };
    const char *name = names[element->annotation.logical];

    if (!name)
        return fail(err, ERR_INVALID_PARQUET, "its logical type does not fit its physical type");
    return fail(err, ERR_UNSUPPORTED_PARQUET, "%s is not supported", name);
}

/* The types that take no parameters. */
static const struct {
    enum logical_type logical;
    enum physical_type physical;
    enum type_kind kind;
    enum field_form form;
    int64_t length; /* 0 for any */
} simple_types[] = {
    {LOGICAL_NONE, PHYSICAL_BOOLEAN, TYPE_BOOLEAN},
    {LOGICAL_NONE, PHYSICAL_INT32, TYPE_INT32},
    {LOGICAL_NONE, PHYSICAL_INT64, TYPE_INT64},
    {LOGICAL_NONE, PHYSICAL_INT96, TYPE_TIMESTAMP, FORM_INT96},
    {LOGICAL_NONE, PHYSICAL_FLOAT, TYPE_FLOAT},
    {LOGICAL_NONE, PHYSICAL_DOUBLE, TYPE_DOUBLE},
    {LOGICAL_NONE, PHYSICAL_BYTE_ARRAY, TYPE_BINARY},
    {LOGICAL_NONE, PHYSICAL_FIXED, TYPE_BINARY},
    {LOGICAL_STRING, PHYSICAL_BYTE_ARRAY, TYPE_STRING},
    {LOGICAL_ENUM, PHYSICAL_BYTE_ARRAY, TYPE_STRING, FORM_OTHER},
    {LOGICAL_JSON, PHYSICAL_BYTE_ARRAY, TYPE_STRING, FORM_OTHER},
    {LOGICAL_BSON, PHYSICAL_BYTE_ARRAY, TYPE_BINARY, FORM_OTHER},
    {LOGICAL_DATE, PHYSICAL_INT32, TYPE_DATE},
    {LOGICAL_UUID, PHYSICAL_FIXED, TYPE_UUID, .length = 16},
    {LOGICAL_FLOAT16, PHYSICAL_FIXED, TYPE_FLOAT, FORM_OTHER, .length = 2},
};

static bool simple_type(const struct element *element, struct field *field)
{
    for (size_t i = 0; i < COUNT_OF(simple_types); i++) {
        if (simple_types[i].logical == element->annotation.logical &&
            simple_types[i].physical == element->physical &&
            (!simple_types[i].length || simple_types[i].length == element->length)) {
            field->type.kind = simple_types[i].kind;
            field->form = simple_types[i].form;
            field->any_zone = field->form == FORM_INT96;
            return true;
        }
    }
    return false;
}

static bool integer_type(const struct element *element, struct field *field)
{
    const struct annotation *note = &element->annotation;

    for (unsigned step = 0; step < 4; step++) {
        if (note->bits == 8 << step) {
            field->type.kind = (note->is_signed ? TYPE_INT8 : TYPE_UINT8) + step;
            return element->physical == (note->bits == 64 ? PHYSICAL_INT64 : PHYSICAL_INT32);
        }
    }
    return false;
}

static bool clock_type(const struct element *element, struct field *field)
{
    const struct annotation *note = &element->annotation;
    bool time = note->logical == LOGICAL_TIME, nanos = note->unit == UNIT_NANOS;

    if (time)
        field->type.kind = nanos ? TYPE_TIME_NS : TYPE_TIME;
    else if (note->utc)
        field->type.kind = nanos ? TYPE_TIMESTAMPTZ_NS : TYPE_TIMESTAMPTZ;
    else
        field->type.kind = nanos ? TYPE_TIMESTAMP_NS : TYPE_TIMESTAMP;
    field->any_zone = !time && note->legacy;
    if (note->unit == UNIT_MILLIS)
        field->form = FORM_MILLIS;
    else if (note->legacy || (time && note->utc))
        field->form = FORM_OTHER;
    return note->unit >= UNIT_MILLIS && note->unit <= UNIT_NANOS &&
           element->physical ==
               (time && note->unit == UNIT_MILLIS ? PHYSICAL_INT32 : PHYSICAL_INT64);
}

static bool decimal_type(const struct element *element, struct field *field)
{
    field->type = (struct type){TYPE_DECIMAL, (int)element->precision, (int)element->scale};
    return element->precision > 0 && element->scale >= 0 && element->scale <= element->precision &&
           ((element->physical == PHYSICAL_INT32 && element->precision <= 9) ||
            (element->physical == PHYSICAL_INT64 && element->precision <= 18) ||
            element->physical == PHYSICAL_BYTE_ARRAY || element->physical == PHYSICAL_FIXED);
}

bool element_type(const struct element *element, struct field *field, struct error *err)
{
    switch (element->annotation.logical) {
    case LOGICAL_NULL:
        field->type.kind = TYPE_STRING;
        field->form = FORM_NULL;
        return true;
    case LOGICAL_INTEGER:
        return integer_type(element, field) || element_unsupported(element, err);
    case LOGICAL_TIME:
    case LOGICAL_TIMESTAMP:
        return clock_type(element, field) || element_unsupported(element, err);
    case LOGICAL_DECIMAL:
        if (element->precision > DECIMAL_MAX_DIGITS)
            return fail(err, ERR_UNSUPPORTED_PARQUET,
                        "a decimal of more than %d digits is not supported", DECIMAL_MAX_DIGITS);
        return decimal_type(element, field) || element_unsupported(element, err);
    default:
        return simple_type(element, field) || element_unsupported(element, err);
    }
}
