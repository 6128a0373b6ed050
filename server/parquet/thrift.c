#include "parquet/thrift.h"

enum { MAX_DEPTH = 32 };

static bool check(struct thrift *t, bool ok)
{
    if (!ok)
        *t = (struct thrift){.failed = true};
    return ok;
}

static struct bytes take(struct thrift *t, uint128 count)
{
    struct bytes taken = {0};

    check(t, bytes_take(&t->rest, count, &taken));
    return taken;
}

static int take_byte(struct thrift *t)
{
    struct bytes byte = take(t, 1);

    return byte.size ? byte.data[0] : 0;
}

/* Whatever is counted takes at least a byte, which bounds every loop and allocation. */
static size_t take_count(struct thrift *t)
{
    uint128 count;

    return check(t, bytes_take_varint(&t->rest, &count) && count <= t->rest.size) ? (size_t)count
                                                                                  : 0;
}

static int64_t take_signed(struct thrift *t, int64_t max)
{
    int128 number;

    if (!check(t, bytes_take_zigzag(&t->rest, &number) && number <= max && number >= -max - 1))
        return 0;
    return (int64_t)number;
}

struct thrift_item thrift_struct(struct thrift *t, struct thrift_item item)
{
    check(t, item.type == WIRE_STRUCT);
    return (struct thrift_item){0};
}

bool thrift_next(struct thrift *t, struct thrift_item *field)
{
    int header = take_byte(t);

    field->type = header & 15;
    if (field->type == WIRE_STOP)
        return false;
    field->id = header >> 4 ? field->id + (header >> 4) : (int)take_signed(t, INT16_MAX);
    return check(t, field->id <= INT16_MAX && !t->failed);
}

/* A field keeps a boolean in its header, but a collection spends a byte on it. */
static struct thrift_item element_of(int type)
{
    return (struct thrift_item){.type = type == WIRE_TRUE || type == WIRE_FALSE ? WIRE_BYTE : type};
}

size_t thrift_list(struct thrift *t, struct thrift_item item, struct thrift_item *element)
{
    check(t, item.type == WIRE_LIST || item.type == WIRE_SET);

    int header = take_byte(t);
    *element = element_of(header & 15);
    if (header >> 4 == LONG_LIST)
        return take_count(t);
    return check(t, (size_t)(header >> 4) <= t->rest.size) ? (size_t)(header >> 4) : 0;
}

int64_t thrift_integer(struct thrift *t, struct thrift_item item)
{
    if (item.type == WIRE_BYTE)
        return (int8_t)take_byte(t);
    check(t, item.type >= WIRE_I16 && item.type <= WIRE_I64);
    return take_signed(t, item.type == WIRE_I64 ? INT64_MAX : INT32_MAX);
}

bool thrift_boolean(struct thrift *t, struct thrift_item item)
{
    check(t, item.type == WIRE_TRUE || item.type == WIRE_FALSE);
    return item.type == WIRE_TRUE;
}

struct bytes thrift_binary(struct thrift *t, struct thrift_item item)
{
    check(t, item.type == WIRE_BINARY);
    return take(t, take_count(t));
}

int thrift_choice(struct thrift *t, struct thrift_item item)
{
    int choice = 0;

    for (struct thrift_item f = thrift_struct(t, item); thrift_next(t, &f); thrift_skip(t, f))
        choice = f.id;
    return choice;
}

static void skip(struct thrift *t, struct thrift_item item, int depth);

static void skip_map(struct thrift *t, int depth)
{
    size_t count = take_count(t);
    int types = count ? take_byte(t) : 0;

    for (; count && !t->failed; count--) {
        skip(t, element_of(types >> 4), depth);
        skip(t, element_of(types & 15), depth);
    }
}

static void skip(struct thrift *t, struct thrift_item item, int depth)
{
    struct thrift_item inner = {0};

    if (!check(t, depth < MAX_DEPTH))
        return;
    switch (item.type) {
    case WIRE_TRUE:
    case WIRE_FALSE:
        break;
    case WIRE_DOUBLE:
    case WIRE_UUID:
        take(t, item.type == WIRE_DOUBLE ? 8 : 16);
        break;
    case WIRE_BINARY:
        thrift_binary(t, item);
        break;
    case WIRE_LIST:
    case WIRE_SET:
        for (size_t count = thrift_list(t, item, &inner); count && !t->failed; count--)
            skip(t, inner, depth + 1);
        break;
    case WIRE_MAP:
        skip_map(t, depth + 1);
        break;
    case WIRE_STRUCT:
        while (thrift_next(t, &inner))
            skip(t, inner, depth + 1);
        break;
    default:
        thrift_integer(t, item);
    }
}

void thrift_skip(struct thrift *t, struct thrift_item item)
{
    skip(t, item, 0);
}
