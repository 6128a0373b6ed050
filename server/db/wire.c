#include "db/wire.h"

#include <assert.h>
#include <endian.h>
#include <string.h>

/* PostgreSQL counts time from 2000. */
#define EPOCH_OFFSET INT64_C(946684800000000)
#define NULL_LENGTH UINT32_MAX

enum { BOOL = 16, BYTEA = 17, INT8 = 20, INT4 = 23, TEXT = 25, JSON = 114, TIMESTAMPTZ = 1184 };

bool wire_builtin_type(Oid oid, struct wire_type *type)
{
    static const struct {
        Oid scalar, array;
    } known[] = {{BOOL, 1000}, {BYTEA, 1001}, {INT8, 1016},       {INT4, 1007},
                 {TEXT, 1009}, {JSON, 199},   {TIMESTAMPTZ, 1185}};

    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (oid == known[i].scalar || oid == known[i].array) {
            type->oid = known[i].scalar;
            type->is_array = oid == known[i].array;
            return true;
        }
    }
    return false;
}

bool wire_can_read(Oid oid, enum sql_type type)
{
    switch (type) {
    case SQL_BOOLEAN:
        return oid == BOOL;
    case SQL_INTEGER:
    case SQL_BITS:
        return oid == INT4;
    case SQL_BIGINT:
        return oid == INT4 || oid == INT8;
    case SQL_TIME:
        return oid == TIMESTAMPTZ;
    case SQL_TEXT:
    case SQL_JSON:
        return oid == TEXT || oid == JSON;
    case SQL_BYTES:
    case SQL_KEY:
        return oid == BYTEA;
    default:
        return false;
    }
}

/* Any integer may be written to a narrower type, if its value fits. */
static bool can_write(Oid oid, enum sql_type type)
{
    bool is_integer = type == SQL_INTEGER || type == SQL_BITS;

    return wire_can_read(oid, is_integer ? SQL_BIGINT : type);
}

/* A member of a struct, an element of an array, or a scalar argument. */
struct datum {
    enum sql_type type;
    const void *at;
    size_t size;
    bool is_optional;
};

static struct datum member_of(const uint8_t *record, const struct db_column *column)
{
    return (struct datum){column->type, record + column->offset, column->size, column->is_optional};
}

static bool is_null(struct datum datum)
{
    const uint8_t *bytes = datum.at;
    size_t zeros = 0;

    if (!datum.is_optional && datum.type != SQL_TEXT && datum.type != SQL_JSON)
        return false;
    while (zeros < datum.size && bytes[zeros] == 0)
        zeros++;
    return zeros == datum.size;
}

static void add_word(struct buf *out, uint32_t word)
{
    word = htobe32(word);
    memcpy(buf_extend(out, sizeof(word)), &word, sizeof(word));
}

static bool add_integer(struct buf *out, Oid oid, int64_t value, struct error *err)
{
    uint64_t wide = htobe64((uint64_t)value);

    if (oid != INT4)
        memcpy(buf_extend(out, sizeof(wide)), &wide, sizeof(wide));
    else if (value == (int32_t)value)
        add_word(out, (uint32_t)value);
    else
        return fail(err, ERR_INTERNAL, "a number is too large for an integer");
    return true;
}

static bool add_datum(struct buf *out, Oid oid, struct datum datum, struct error *err)
{
    switch (datum.type) {
    case SQL_INTEGER:
    case SQL_BITS:
        return add_integer(out, oid, *(const int32_t *)datum.at, err);
    case SQL_BIGINT:
        return add_integer(out, oid, *(const int64_t *)datum.at, err);
    case SQL_TIME:
        return add_integer(out, oid, *(const int64_t *)datum.at - EPOCH_OFFSET, err);
    case SQL_TEXT:
        buf_text(out, *(const char *const *)datum.at);
        return true;
    case SQL_JSON:
        buf_json(out, *(const json_t *const *)datum.at);
        return true;
    case SQL_BYTES:
        buf_add(out, *(const struct bytes *)datum.at);
        return true;
    default: /* a boolean or a key is its own bytes */
        buf_add(out, (struct bytes){datum.at, datum.size});
        return true;
    }
}

/* Within an array or a record, each value follows its length. Gives where the value begins. */
static size_t begin_element(struct buf *out)
{
    add_word(out, NULL_LENGTH);
    return out->size;
}

static void end_element(struct buf *out, size_t start)
{
    uint32_t length = htobe32((uint32_t)(out->size - start));

    memcpy(out->data + start - sizeof(length), &length, sizeof(length));
}

static bool add_element(struct buf *out, Oid oid, struct datum datum, struct error *err)
{
    size_t start = begin_element(out);

    if (is_null(datum))
        return true;
    if (!add_datum(out, oid, datum, err))
        return false;
    end_element(out, start);
    return true;
}

static bool check_type(const struct wire_type *wanted, enum sql_type type, bool is_array,
                       struct error *err)
{
    bool fits = wanted->fields ? type == SQL_RECORD : can_write(wanted->oid, type);

    if (!fits || is_array != wanted->is_array)
        return fail(err, ERR_INTERNAL, "\"%s\" is given as another type", wanted->name);
    return true;
}

/* Gives the column for each field of a composite type, in the fields' order. */
static bool match_fields(struct arena *arena, const struct wire_type *type,
                         const struct db_arg *arg, struct db_column **columns, struct error *err)
{
    *columns = ARENA_ARRAY(arena, struct db_column, type->field_count);
    for (size_t i = 0; i < type->field_count; i++) {
        const struct wire_type *field = &type->fields[i];

        if (!record_find_column(arg->columns, field->name, &(*columns)[i]))
            return fail(err, ERR_INTERNAL, "$%s lacks the field \"%s\"", type->name, field->name);
        if (!check_type(field, (*columns)[i].type, false, err))
            return false;
    }
    return true;
}

static bool add_record(struct buf *out, const struct wire_type *type,
                       const struct db_column *columns, const uint8_t *record, struct error *err)
{
    add_word(out, (uint32_t)type->field_count);
    for (size_t i = 0; i < type->field_count; i++) {
        add_word(out, type->fields[i].oid);
        if (!add_element(out, type->fields[i].oid, member_of(record, &columns[i]), err))
            return false;
    }
    return true;
}

static bool add_array(struct buf *out, const struct wire_type *type, const struct db_arg *arg,
                      struct error *err)
{
    /* One dimension, which may hold NULLs; the elements' type; the length; the first index. */
    const uint32_t header[] = {1, 1, type->oid, (uint32_t)arg->count, 1};
    struct db_column *columns = NULL;

    for (size_t i = 0; i < COUNT_OF(header); i++)
        add_word(out, header[i]);
    if (type->fields && arg->count > 0 && !match_fields(out->arena, type, arg, &columns, err))
        return false;
    for (size_t i = 0; i < arg->count; i++) {
        const uint8_t *item = (const uint8_t *)arg->items + i * arg->item_size;

        if (columns) {
            size_t start = begin_element(out);

            if (!add_record(out, type, columns, item, err))
                return false;
            end_element(out, start);
        } else if (!add_element(out, type->oid, (struct datum){arg->type, item, arg->item_size},
                                err)) {
            return false;
        }
    }
    return true;
}

static bool write_datum(struct buf *out, const struct wire_type *parameter, struct datum datum,
                        bool *was_null, struct error *err)
{
    if (!check_type(parameter, datum.type, false, err))
        return false;
    *was_null = is_null(datum);
    return *was_null || add_datum(out, parameter->oid, datum, err);
}

static bool write_argument(struct buf *out, const struct wire_type *parameter,
                           const struct db_arg *arg, bool *was_null, struct error *err)
{
    size_t scalar_size = arg->type == SQL_BOOLEAN ? sizeof(bool) : sizeof(const char *);
    struct db_column *columns;

    if (!check_type(parameter, arg->type, arg->is_array, err))
        return false;
    *was_null = arg->is_null;
    if (arg->is_null)
        return true;
    if (arg->is_array)
        return add_array(out, parameter, arg, err);
    if (arg->type != SQL_RECORD)
        return write_datum(out, parameter, (struct datum){arg->type, &arg->scalar, scalar_size},
                           was_null, err);
    return match_fields(out->arena, parameter, arg, &columns, err) &&
           add_record(out, parameter, columns, arg->items, err);
}

bool wire_write(struct buf *out, const struct wire_type *parameter, const struct db_arg *args,
                bool *is_null, struct error *err)
{
    struct db_column column;

    for (const struct db_arg *arg = args; arg->name || arg->columns; arg++) {
        assert(!arg->columns || arg->columns->record_size == arg->item_size);
        if (arg->name && strcmp(arg->name, parameter->name) == 0)
            return write_argument(out, parameter, arg, is_null, err);
        if (!arg->name && record_find_column(arg->columns, parameter->name, &column))
            return write_datum(out, parameter, member_of(arg->items, &column), is_null, err);
    }
    return fail(err, ERR_INTERNAL, "$%s is not given", parameter->name);
}

static int64_t integer_of(struct bytes cell)
{
    uint64_t wide;
    uint32_t narrow;

    if (cell.size == sizeof(narrow)) {
        memcpy(&narrow, cell.data, sizeof(narrow));
        return (int32_t)be32toh(narrow);
    }
    memcpy(&wide, cell.data, sizeof(wide));
    return (int64_t)be64toh(wide);
}

bool wire_read(struct arena *arena, struct bytes cell, const struct db_column *column,
               uint8_t *record, struct error *err)
{
    void *member = record + column->offset;

    if (!cell.data) {
        memset(member, 0, column->size);
        return column->is_optional || fail(err, ERR_INTERNAL, "it is NULL");
    }
    switch (column->type) {
    case SQL_INTEGER:
    case SQL_BITS:
        *(int32_t *)member = (int32_t)integer_of(cell);
        return true;
    case SQL_BIGINT:
        *(int64_t *)member = integer_of(cell);
        return true;
    case SQL_TIME:
        *(int64_t *)member = integer_of(cell) + EPOCH_OFFSET;
        return true;
    case SQL_TEXT:
        *(const char **)member = arena_copy(arena, cell.data, cell.size);
        return true;
    case SQL_BYTES:
        *(struct bytes *)member =
            (struct bytes){arena_copy(arena, cell.data, cell.size), cell.size};
        return true;
    case SQL_JSON:
        return json_parse(arena, cell, member, err);
    default: /* a boolean or a key is its own bytes */
        if (cell.size != column->size)
            return fail(err, ERR_INTERNAL, "it has %zu bytes, not %zu", cell.size, column->size);
        memcpy(member, cell.data, cell.size);
        return true;
    }
}
