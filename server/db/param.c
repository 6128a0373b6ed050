#include "db/param.h"

#include <endian.h>
#include <string.h>

/* PostgreSQL counts time from 2000. */
#define EPOCH_OFFSET INT64_C(946684800000000)

/* Where an array's length stands in its header. */
enum { ARRAY_LENGTH_OFFSET = 12 };

static struct param of_number(Oid type, int64_t value, size_t size)
{
    struct param param = {type, .bytes.size = size};

    for (size_t i = 0; i < size; i++)
        param.number[i] = (uint8_t)((uint64_t)value >> (8 * (size - 1 - i)));
    return param;
}

struct param param_boolean(bool value)
{
    return of_number(SQL_BOOLEAN, value, 1);
}

struct param param_integer(int32_t value)
{
    return of_number(SQL_INTEGER, value, 4);
}

struct param param_bigint(int64_t value)
{
    return of_number(SQL_BIGINT, value, 8);
}

struct param param_time(int64_t micros)
{
    return of_number(SQL_TIMESTAMPTZ, micros - EPOCH_OFFSET, 8);
}

struct param param_bytea(struct bytes value)
{
    return (struct param){SQL_BYTEA, .bytes = value};
}

struct param param_text(const char *value)
{
    return (struct param){SQL_TEXT, .null = !value, .bytes = bytes_of_text(value ? value : "")};
}

struct param param_json(struct arena *arena, const json_t *json)
{
    struct buf text = {.arena = arena};

    if (json)
        buf_json(&text, json);
    return param_if(json != NULL, param_text(buf_string(&text)));
}

struct param param_if(bool present, struct param param)
{
    param.null |= !present;
    return param;
}

struct bytes param_bytes(const struct param *param)
{
    return param->bytes.data ? param->bytes : (struct bytes){param->number, param->bytes.size};
}

static void add_word(struct buf *buf, uint32_t word)
{
    word = htobe32(word);
    buf_add(buf, BYTES_OF(word));
}

struct param_array param_array_new(struct arena *arena, enum sql_type element)
{
    /* One dimension, may hold nulls, the element's type, the length, the first index. */
    const uint32_t header[] = {1, 1, element, 0, 1};
    struct param_array array = {element, {.arena = arena}};

    for (size_t i = 0; i < COUNT_OF(header); i++)
        add_word(&array.buf, header[i]);
    return array;
}

void param_array_add(struct param_array *array, struct param element)
{
    array->count++;
    add_word(&array->buf, element.null ? UINT32_MAX : (uint32_t)element.bytes.size);
    if (!element.null)
        buf_add(&array->buf, param_bytes(&element));
}

static Oid array_type(enum sql_type element)
{
    static const Oid types[] = {[SQL_BOOLEAN] = 1000,
                                [SQL_BYTEA] = 1001,
                                [SQL_BIGINT] = 1016,
                                [SQL_INTEGER] = 1007,
                                [SQL_TEXT] = 1009};

    return types[element];
}

struct param param_array(struct param_array *array)
{
    uint32_t length = htobe32(array->count);

    memcpy(array->buf.data + ARRAY_LENGTH_OFFSET, &length, sizeof(length));
    return (struct param){array_type(array->element), .bytes = buf_bytes(&array->buf)};
}

bool row_next(struct row *row)
{
    row->column = 0;
    return ++row->index < PQntuples(row->result);
}

size_t row_count(const struct row *row)
{
    return (size_t)PQntuples(row->result);
}

bool row_is_null(const struct row *row)
{
    return PQgetisnull(row->result, row->index, row->column);
}

struct bytes row_bytea(struct row *row)
{
    struct bytes cell = {0};

    if (!row_is_null(row))
        cell = (struct bytes){(const uint8_t *)PQgetvalue(row->result, row->index, row->column),
                              (size_t)PQgetlength(row->result, row->index, row->column)};
    row->column++;
    return cell;
}

void row_fixed(struct row *row, void *into, size_t size)
{
    struct bytes cell = row_bytea(row);

    memset(into, 0, size);
    if (cell.size == size)
        memcpy(into, cell.data, size);
}

const char *row_text(struct row *row)
{
    return (const char *)row_bytea(row).data; /* libpq ends every cell with a NUL */
}

int64_t row_bigint(struct row *row)
{
    struct bytes cell = row_bytea(row);
    uint64_t bits = cell.size && cell.data[0] >= 0x80 ? UINT64_MAX : 0;

    for (size_t i = 0; i < cell.size; i++)
        bits = bits << 8 | cell.data[i];
    return (int64_t)bits;
}

int32_t row_integer(struct row *row)
{
    return (int32_t)row_bigint(row);
}

bool row_boolean(struct row *row)
{
    return row_bigint(row) != 0;
}

int64_t row_time(struct row *row)
{
    return row_bigint(row) + EPOCH_OFFSET;
}
