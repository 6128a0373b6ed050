#include "parquet/thrift_write.h"

enum { MAX_ID_STEP = 15 };

static void put_header(struct thrift_writer *w, int id, int type)
{
    int step = id - w->last_id;

    if (step > 0 && step <= MAX_ID_STEP) {
        buf_byte(w->out, (uint8_t)(step << 4 | type));
    } else {
        buf_byte(w->out, (uint8_t)type);
        buf_zigzag(w->out, id);
    }
    w->last_id = id;
}

struct thrift_writer thrift_put_struct(struct thrift_writer *w, int id)
{
    put_header(w, id, WIRE_STRUCT);
    return (struct thrift_writer){w->out};
}

void thrift_end_struct(const struct thrift_writer *w)
{
    buf_byte(w->out, WIRE_STOP);
}

void thrift_put_list(struct thrift_writer *w, int id, enum wire_type element, size_t count)
{
    put_header(w, id, WIRE_LIST);
    buf_byte(w->out, (uint8_t)(MIN(count, LONG_LIST) << 4 | element));
    if (count >= LONG_LIST)
        buf_varint(w->out, count);
}

void thrift_put_integer(struct thrift_writer *w, int id, enum wire_type type, int64_t number)
{
    put_header(w, id, (int)type);
    if (type == WIRE_BYTE)
        buf_byte(w->out, (uint8_t)number);
    else
        buf_zigzag(w->out, number);
}

void thrift_put_boolean(struct thrift_writer *w, int id, bool value)
{
    put_header(w, id, value ? WIRE_TRUE : WIRE_FALSE);
}

void thrift_put_binary(struct thrift_writer *w, int id, struct bytes bytes)
{
    put_header(w, id, WIRE_BINARY);
    buf_sized(w->out, bytes);
}

void thrift_copy(struct thrift *t, struct thrift_item field, struct thrift_writer *w)
{
    struct bytes value = t->rest;

    thrift_skip(t, field);
    value.size -= t->rest.size;
    put_header(w, field.id, field.type);
    buf_add(w->out, value);
}
