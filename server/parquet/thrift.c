#include "parquet/thrift.h"

enum { MAX_DEPTH = 32 };

/* Fails the reader unless `ok`, which it gives back. */
static bool check(struct thrift *in, bool ok)
{
    if (!ok)
        *in = (struct thrift){.failed = true};
    return ok;
}

static struct bytes take(struct thrift *in, uint128 count)
{
    struct bytes taken = {0};

    check(in, bytes_take(&in->rest, count, &taken));
    return taken;
}

static int take_byte(struct thrift *in)
{
    struct bytes byte = take(in, 1);

    return byte.size ? byte.data[0] : 0;
}

/* Whatever is counted takes at least a byte, which bounds every loop and allocation. */
static size_t take_count(struct thrift *in)
{
    uint128 count;

    if (!check(in, bytes_take_varint(&in->rest, &count) && count <= in->rest.size))
        return 0;
    return (size_t)count;
}

static int64_t take_signed(struct thrift *in, int64_t max)
{
    int128 number;

    if (!check(in, bytes_take_zigzag(&in->rest, &number) && number <= max && number >= -max - 1))
        return 0;
    return (int64_t)number;
}

struct thrift_item thrift_struct(struct thrift *in, struct thrift_item item)
{
    check(in, item.type == WIRE_STRUCT);
    return (struct thrift_item){0};
}

bool thrift_next(struct thrift *in, struct thrift_item *field)
{
    int header = take_byte(in);

    field->type = header & 15;
    if (field->type == WIRE_STOP)
        return false;

    int step = header >> 4; /* from the last field's id; 0 means that the id itself follows */
    field->id = step ? field->id + step : (int)take_signed(in, INT16_MAX);
    return check(in, field->id <= INT16_MAX && !in->failed);
}

/* A field keeps a boolean in its header, but a collection spends a byte on it. */
static struct thrift_item element_of(int type)
{
    return (struct thrift_item){.type = type == WIRE_TRUE || type == WIRE_FALSE ? WIRE_BYTE : type};
}

size_t thrift_list(struct thrift *in, struct thrift_item item, struct thrift_item *element)
{
    check(in, item.type == WIRE_LIST || item.type == WIRE_SET);

    int header = take_byte(in);
    size_t count = (size_t)(header >> 4);
    *element = element_of(header & 15);
    if (count == LONG_LIST)
        return take_count(in);
    return check(in, count <= in->rest.size) ? count : 0;
}

int64_t thrift_integer(struct thrift *in, struct thrift_item item)
{
    if (item.type == WIRE_BYTE)
        return (int8_t)take_byte(in);
    check(in, item.type >= WIRE_I16 && item.type <= WIRE_I64);
    return take_signed(in, item.type == WIRE_I64 ? INT64_MAX : INT32_MAX);
}

bool thrift_boolean(struct thrift *in, struct thrift_item item)
{
    check(in, item.type == WIRE_TRUE || item.type == WIRE_FALSE);
    return item.type == WIRE_TRUE;
}

struct bytes thrift_binary(struct thrift *in, struct thrift_item item)
{
    check(in, item.type == WIRE_BINARY);
    return take(in, take_count(in));
}

int thrift_choice(struct thrift *in, struct thrift_item item)
{
    int choice = 0;

    for (struct thrift_item f = thrift_struct(in, item); thrift_next(in, &f);) {
        choice = f.id;
        thrift_skip(in, f);
    }
    return choice;
}

static void skip(struct thrift *in, struct thrift_item item, int depth);

static void skip_map(struct thrift *in, int depth)
{
    size_t count = take_count(in);
    int types = count ? take_byte(in) : 0;

    for (; count && !in->failed; count--) {
        skip(in, element_of(types >> 4), depth);
        skip(in, element_of(types & 15), depth);
    }
}

static void skip(struct thrift *in, struct thrift_item item, int depth)
{
    struct thrift_item inner = {0};

    if (!check(in, depth < MAX_DEPTH))
        return;
    switch (item.type) {
    case WIRE_TRUE:
    case WIRE_FALSE:
        break;
    case WIRE_DOUBLE:
    case WIRE_UUID:
        take(in, item.type == WIRE_DOUBLE ? 8 : 16);
        break;
    case WIRE_BINARY:
        thrift_binary(in, item);
        break;
    case WIRE_LIST:
    case WIRE_SET:
        for (size_t count = thrift_list(in, item, &inner); count && !in->failed; count--)
            skip(in, inner, depth + 1);
        break;
    case WIRE_MAP:
        skip_map(in, depth + 1);
        break;
    case WIRE_STRUCT:
        while (thrift_next(in, &inner))
            skip(in, inner, depth + 1);
        break;
    default:
        thrift_integer(in, item);
    }
}

void thrift_skip(struct thrift *in, struct thrift_item item)
{
    skip(in, item, 0);
}
