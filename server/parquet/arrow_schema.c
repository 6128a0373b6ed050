/*
 * ARROW:schema holds the types that Arrow's readers put back over Parquet's. It is an IPC message
 * in base64; the numbers here are from Arrow's Message.fbs and Schema.fbs.
 */
#include "parquet/metadata.h"

#include "base/text.h"
#include "parquet/flatbuffer.h"

enum { MESSAGE_HEADER = 2, SCHEMA_FIELDS = 1 };
enum { FIELD_NAME = 0, FIELD_KIND = 2, FIELD_TYPE = 3, FIELD_CHILDREN = 5, FIELD_METADATA = 6 };
enum { PAIR_KEY = 0, PAIR_VALUE = 1, INT_BITS = 0, TIMESTAMP_ZONE = 1, DURATION_UNIT = 0 };
enum { ARROW_MILLIS = 1, ARROW_MICROS = 2 };

enum arrow_kind {
    ARROW_INT = 2,
    ARROW_DECIMAL = 7,
    ARROW_DATE = 8,
    ARROW_TIME = 9,
    ARROW_TIMESTAMP = 10,
    ARROW_INTERVAL = 11,
    ARROW_DURATION = 18
};

enum { MAX_PAIRS = 256 }; /* all fields may share one long vector */

static bool is(struct bytes text, const char *word)
{
    return bytes_equal(text, bytes_of_text(word));
}

static struct bytes extension_name(struct flat arrow)
{
    struct flat pairs = flat_member(arrow, FIELD_METADATA);

    for (size_t i = 0; i < MIN(flat_count(pairs), MAX_PAIRS); i++)
        if (is(flat_string(flat_element(pairs, i), PAIR_KEY), "ARROW:extension:name"))
            return flat_string(flat_element(pairs, i), PAIR_VALUE);
    return (struct bytes){0};
}

static void apply_extension(struct bytes name, struct field *field)
{
    if (is(name, "pandas.period"))
        field->refusal = "holds pandas periods, which are stored as counts without their"
                         " frequency; convert them with to_timestamp()";
    if (name.size > 0 && !is(name, "arrow.uuid"))
        field_dispute(field);
}

/* An integer column has no unit to compare, so every file must count in the same one. */
static void apply_duration(struct flat type, struct field *field)
{
    if (flat_integer(type, DURATION_UNIT, 2, ARROW_MILLIS) != ARROW_MICROS)
        field->refusal = "holds durations in another unit than microseconds, and a table keeps only"
                         " the count; cast them to duration[us], or to integers of your own unit";
    field_dispute(field);
}

/* The instants are the same in any zone, but a table's files must not come in several. */
static void apply_zone(struct bytes zone, struct field *field)
{
    field->is_instant |= field->any_zone && zone.size > 0;
    if (zone.size > 0 && !is(zone, "UTC"))
        field_dispute(field);
}

static void apply_type(struct flat arrow, struct field *field)
{
    struct flat type = flat_member(arrow, FIELD_TYPE);
    uint32_t kind = flat_integer(arrow, FIELD_KIND, 1, 0);
    bool is_bare = field->type.kind == TYPE_INT32 || field->type.kind == TYPE_INT64 ||
                   field->type.kind == TYPE_BINARY;

    if (kind == ARROW_DURATION)
        apply_duration(type, field);
    else if (kind == ARROW_INT && flat_integer(type, INT_BITS, 4, 0) > 64)
        field->refusal = "holds integers of 128 bits, which are stored as bare bytes; cast them to"
                         " a decimal or to 64 bits";
    else if (is_bare && kind >= ARROW_DECIMAL && kind <= ARROW_INTERVAL)
        field->refusal = "holds dates, times or decimals that are stored as bare numbers, with the"
                         " type only in ARROW:schema; cast them to one that Parquet has, such as"
                         " date32 or timestamp[us]";
    else if (kind == ARROW_TIMESTAMP)
        apply_zone(flat_string(type, TIMESTAMP_ZONE), field);
}

/* A tool that changes a file's columns may leave the old schema behind, so the shapes must agree.
 */
static void apply_children(struct flat children, struct field *parent)
{
    if (parent->type.kind == TYPE_MAP) /* Arrow's holds one struct of the key and the value */
        children = flat_member(flat_element(children, 0), FIELD_CHILDREN);
    if (flat_count(children) != parent->count)
        return;
    for (size_t i = 0; i < parent->count; i++) {
        struct flat arrow = flat_element(children, i);
        struct field *field = &parent->children[i];

        if (parent->type.kind == TYPE_STRUCT && !is(flat_string(arrow, FIELD_NAME), field->name))
            continue;
        apply_extension(extension_name(arrow), field);
        if (field->count > 0)
            apply_children(flat_member(arrow, FIELD_CHILDREN), field);
        else
            apply_type(arrow, field);
    }
}

void arrow_schema_apply(struct arena *arena, struct bytes base64, struct field *root)
{
    struct bytes message;

    if (!base64_decode(arena, arena_copy(arena, base64.data, base64.size), &message))
        return;
    /* Its length comes first, and since Arrow 0.15 a marker before that. */
    message = bytes_skip(message, bytes_start_with(message, "\xff\xff\xff\xff") ? 8 : 4);

    struct flat schema = flat_member(flat_root(message), MESSAGE_HEADER);
    apply_children(flat_member(schema, SCHEMA_FIELDS), root);
}
