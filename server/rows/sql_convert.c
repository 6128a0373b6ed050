#include "rows/sql_convert.h"

#include <inttypes.h>

#include "expr/mask_kind.h"
#include "expr/transform.h"
#include "rows/sql_names.h"

static void convert_child(struct buf *sql, const char *value, const struct field *parent,
                          const struct column *column)
{
    const struct field *field = mapping_child(parent, column);

    buf_printf(sql, "%sf%zu := ", column_position(column) ? ", " : "", column_position(column));
    sql_convert(sql,
                field ? sql_member(sql->arena, value, (size_t)(field - parent->children)) : NULL,
                field, column);
}

static void convert_members(struct buf *sql, const char *value, const struct field *field,
                            const struct column *column)
{
    buf_text(sql, "struct_pack(");
    for (size_t i = 0; i < column->count; i++)
        convert_child(sql, value, field, &column->children[i]);
    buf_byte(sql, ')');
}

static void convert_nested(struct buf *sql, const char *value, const struct field *field,
                           const struct column *column)
{
    const char *item = arena_printf(sql->arena, "item%d", column->id);

    if (column->type.kind == TYPE_STRUCT) {
        buf_printf(sql, "CASE WHEN %s IS NOT NULL THEN ", value);
        convert_members(sql, value, field, column);
        buf_text(sql, " END");
    } else if (column->type.kind == TYPE_LIST) {
        buf_printf(sql, "list_transform(%s, lambda %s: ", value, item);
        sql_convert(sql, item, field->children, column->children);
        buf_byte(sql, ')');
    } else {
        buf_printf(sql, "map_from_entries(list_transform(%s, lambda %s: ",
                   field->form == FORM_INLINE ? value : sql_map_entries(sql->arena, value), item);
        convert_members(sql, item, field, column);
        buf_text(sql, "))");
    }
}

/* Casts SQL that gives a constant's text (see expr/constant.h) to its type. */
static void parse_text(struct buf *sql, const char *text, struct type type)
{
    buf_printf(sql, type.kind == TYPE_BINARY ? "unhex(%s)::" : "%s::", text);
    sql_type(sql, &(struct column){.type = type});
}

static void write_constant(struct buf *sql, struct constant constant, struct type type)
{
    struct buf hex = {.arena = sql->arena};

    buf_hex(&hex, bytes_of_text(constant.text));
    parse_text(sql, arena_printf(sql->arena, "decode(unhex('%s'))", buf_string(&hex)), type);
}

/*
 * The same year, month and day in the Gregorian calendar, which has three leap days fewer in four
 * centuries. Centuries are counted from 1 March of the year -6,000,000, so that none is negative.
 */
static void convert_julian(struct buf *sql, const char *day)
{
    const char *centuries = arena_printf(
        sql->arena, "((4 * (%s - DATE '1970-01-01' + 2192219470) + 3) // 146100)", day);

    buf_printf(sql,
               "CASE WHEN %s < DATE '1582-10-15' AND isfinite(%s)"
               " THEN %s + (45002 - (3 * %s + 3) // 4)::INTEGER ELSE %s END",
               day, day, day, centuries, day);
}

/* Nothing here can lose a value: the file was checked before it was committed. */
static void convert_leaf(struct buf *sql, const char *value, const struct field *field,
                         struct type type)
{
    if (field->form == FORM_INLINE)
        parse_text(sql, value, field->type);
    else if (field->form == FORM_JULIAN)
        convert_julian(sql, value);
    else if (field->form == FORM_RANGE)
        buf_printf(sql, "(%" PRId64 " + file_row_number::HUGEINT * %" PRId64 ")::BIGINT",
                   field->start, field->step);
    else if (field->form == FORM_RESCALED)
        buf_printf(sql, "(%s * %" PRId64 " // %" PRId64 ")", value, field->times, field->over);
    else if (field->form == FORM_INT96 && type_scale(type) == 9)
        buf_printf(sql, "make_timestamp_ns(%s::BIGINT)", sql_int96_nanos(sql->arena, value));
    else if (field->form == FORM_INT96)
        buf_printf(sql, "make_%s((%s // 1000)::BIGINT)", type_name(sql->arena, type),
                   sql_int96_nanos(sql->arena, value));
    else if (field->type.kind == TYPE_BINARY && type.kind == TYPE_STRING)
        buf_printf(sql, "decode(%s)", value);
    else if (field->type.kind == TYPE_STRING && type.kind == TYPE_BINARY)
        buf_printf(sql, "encode(%s)", value);
    else
        buf_text(sql, value);
}

/* A cast goes through lists by itself. Each lambda within another doubles the time to plan. */
static bool needs_only_a_cast(const struct field *field, const struct column *column)
{
    if (column->mask)
        return false;
    if (field->form != FORM_USUAL && field->form != FORM_AMBIGUOUS && field->form != FORM_INLINE)
        return false;
    if (column->type.kind == TYPE_LIST)
        return needs_only_a_cast(field->children, column->children);
    if (type_is_nested(column->type) || column->type.kind == TYPE_BINARY)
        return false;
    return type_equal(field->type, column->type) ||
           (type_family(field->type) == FAMILY_EXACT && type_family(column->type) == FAMILY_EXACT);
}

static void convert_raw(struct buf *sql, const char *value, const struct field *field,
                        const struct column *column)
{
    if (!field && column->default_value.text) {
        write_constant(sql, column->default_value, column->type);
    } else if (!field || field->form == FORM_NULL) {
        buf_text(sql, "NULL");
    } else if (mapping_is_exact(field, column)) {
        buf_text(sql, value);
        return;
    } else if (needs_only_a_cast(field, column)) {
        buf_text(sql, value);
    } else if (type_is_nested(column->type)) {
        convert_nested(sql, value, field, column);
        return;
    } else {
        convert_leaf(sql, value, field, column->type);
    }
    buf_text(sql, "::");
    sql_type(sql, column);
}

/* The SQL for an HMAC-SHA-256, in hex. The pads are the outer one and the inner one. */
static const char *keyed_hash(struct arena *arena, const struct digest *key, const char *message)
{
    const uint8_t pads[] = {0x5c, 0x36};
    struct buf padded[COUNT_OF(pads)] = {{.arena = arena}, {.arena = arena}};

    for (size_t pad = 0; pad < COUNT_OF(pads); pad++)
        for (size_t i = 0; i < 64; i++)
            buf_printf(&padded[pad], "%02x", pads[pad] ^ (i < sizeof(*key) ? key->bytes[i] : 0));
    return arena_printf(arena, "sha256(unhex('%s') || unhex(sha256(unhex('%s') || %s)))",
                        buf_string(&padded[0]), buf_string(&padded[1]), message);
}

/* An integer is hashed as its digits, which are the same in every width. */
static void write_hash(struct buf *sql, const char *raw, const struct digest *key,
                       enum type_kind kind)
{
    const char *bytes =
        arena_printf(sql->arena, kind == TYPE_BINARY ? "(%s)" : "encode((%s)::VARCHAR)", raw);
    const char *hex = keyed_hash(sql->arena, key, bytes);

    if (kind == TYPE_STRING)
        buf_text(sql, hex);
    else if (kind == TYPE_UUID)
        buf_printf(sql, "left(%s, 32)", hex);
    else if (kind == TYPE_BINARY)
        buf_printf(sql, "unhex(%s)", hex);
    else
        buf_printf(sql, "(('0x' || left(%s, 16))::UBIGINT >> 1)", hex);
}

/* DuckDB's own date_trunc fails near the ends of a type, and needs an extension for zones. */
static void write_start(struct buf *sql, const char *raw, enum transform_kind period,
                        struct type type)
{
    const char *start =
        arena_printf(sql->arena, "start_of_period(%d, %d, %s)", period, type.kind, raw);

    if (type.kind == TYPE_DATE)
        buf_printf(sql, "(DATE '1970-01-01' + %s::INTEGER)", start);
    else if (type_scale(type) == 9)
        buf_printf(sql, "make_timestamp_ns(%s)", start);
    else
        buf_printf(sql, "make_%s(%s)", type_name(sql->arena, type), start);
}

/* Text that is no address, such as a password or a handle, must not have its end shown. */
#define DOMAIN_LABEL "[\\pL\\pM\\pN-]+"
#define AT_DOMAIN "(?s).(@" DOMAIN_LABEL "(?:\\." DOMAIN_LABEL ")+)$"

static void write_mask(struct buf *sql, const char *raw, const struct column *column)
{
    const struct mask *mask = column->mask;

    switch (mask->kind) {
    case MASK_CONSTANT:
        write_constant(sql, mask->constant, column->type);
        break;
    case MASK_LAST4: /* four characters would be all of a short value */
        buf_printf(sql, "('****' || right(%s, CASE WHEN length(%s) > 4 THEN 4 ELSE 0 END))", raw,
                   raw);
        break;
    case MASK_FIRST: /* never all of a value, and never more than with a greater length */
        buf_printf(sql, "(left(%s, least(%d, length(%s) - 1)) || '****')", raw, mask->length, raw);
        break;
    case MASK_EMAIL:
        buf_printf(sql, "('****' || regexp_extract(%s, '%s', 1))", raw, AT_DOMAIN);
        break;
    case MASK_YEAR:
        write_start(sql, raw, TRANSFORM_YEAR, column->type);
        break;
    case MASK_MONTH:
        write_start(sql, raw, TRANSFORM_MONTH, column->type);
        break;
    case MASK_HASH:
        write_hash(sql, raw, mask->key, column->type.kind);
        break;
    default:
        buf_text(sql, "NULL");
    }
    buf_text(sql, "::");
    sql_type(sql, column);
}

void sql_convert(struct buf *sql, const char *value, const struct field *field,
                 const struct column *column)
{
    struct buf raw = {.arena = sql->arena};

    convert_raw(column->mask ? &raw : sql, value, field, column);
    if (column->mask)
        write_mask(sql, buf_string(&raw), column);
}
