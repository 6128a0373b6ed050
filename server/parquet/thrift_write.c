#include "parquet/thrift_write.h"

enum { MAX_ID_STEP = 15 };

static void put_header(struct thrift_writer *to, int id, int type)
{
    int step = id - to->last_id;

    if (step > 0 && step <= MAX_ID_STEP) {
        buf_byte(to->out, (uint8_t)(step << 4 | type));
    } else {
        buf_byte(to->out, (uint8_t)type);
        buf_zigzag(to->out, id);
    }
    to->last_id = id;
}

struct thrift_writer thrift_put_struct(struct thrift_writer *to, int id)
{
    put_header(to, id, WIRE_STRUCT);
    return (struct thrift_writer){to->out};
}

void thrift_end_struct(const struct thrift_writer *to)
{
    buf_byte(to->out, WIRE_STOP);
}

void thrift_put_list(struct thrift_writer *to, int id, enum wire_type element, size_t count)
{
    put_header(to, id, WIRE_LIST);
    buf_byte(to->out, (uint8_t)(MIN(count, LONG_LIST) << 4 | element));
    if (count >= LONG_LIST)
        buf_varint(to->out, count);
}

void thrift_put_integer(struct thrift_writer *to, int id, enum wire_type type, int64_t number)
{
    put_header(to, id, (int)type);
    if (type == WIRE_BYTE)
        buf_byte(to->out, (uint8_t)number);
    else
        buf_zigzag(to->out, number);
}

void thrift_put_boolean(struct thrift_writer *to, int id, bool value)
{
    put_header(to, id, value ? WIRE_TRUE : WIRE_FALSE);
}

void thrift_put_binary(struct thrift_writer *to, int id, struct bytes bytes)
{
    put_header(to, id, WIRE_BINARY);
    buf_sized(to->out, bytes);
}

void thrift_copy(struct thrift *in, struct thrift_item field, struct thrift_writer *to)
{
    struct bytes value = in->rest;

    thrift_skip(in, field);
    value.size -= in->rest.size;
    put_header(to, field.id, field.type);
    buf_add(to->out, value);
}
