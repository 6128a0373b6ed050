#include "parquet/flatbuffer.h"

enum { OFFSET_SIZE = 4, SLOT_SIZE = 2, VTABLE_HEADER_SIZE = 4 };

/* Reads a little-endian number. Outside the buffer it gives 0. */

static uint32_t load(struct bytes buffer, size_t offset, size_t size)
{
    struct bytes rest = bytes_skip(buffer, offset);
    uint32_t number = 0;

    for (size_t i = 0; rest.size >= size && i < size; i++)
        number |= (uint32_t)rest.data[i] << 8 * i;
    return number;
}

static struct flat follow(struct bytes buffer, size_t offset)
{
    uint32_t distance = load(buffer, offset, OFFSET_SIZE);

    return distance ? (struct flat){buffer, offset + distance} : (struct flat){0};
}

/*
 * Gives a field's offset in the buffer, or 0 if it is absent. A table begins with the distance back
 * to its vtable, which holds its own size and then each field's distance from the table.
 */
static size_t locate(struct flat table, size_t id)
{
    size_t vtable = table.offset - (size_t)(int32_t)load(table.buffer, table.offset, OFFSET_SIZE);
    size_t slot = VTABLE_HEADER_SIZE + id * SLOT_SIZE;

    if (slot >= load(table.buffer, vtable, SLOT_SIZE))
        return 0;

    size_t distance = load(table.buffer, vtable + slot, SLOT_SIZE);
    return distance ? table.offset + distance : 0;
}

struct flat flat_root(struct bytes buffer)
{
    return follow(buffer, 0);
}

struct flat flat_member(struct flat table, size_t id)
{
    size_t offset = locate(table, id);

    return offset ? follow(table.buffer, offset) : (struct flat){0};
}

struct bytes flat_string(struct flat table, size_t id)
{
    struct flat string = flat_member(table, id);
    struct bytes rest = bytes_skip(string.buffer, string.offset + OFFSET_SIZE), text;

    return bytes_take(&rest, flat_count(string), &text) ? text : (struct bytes){0};
}

uint32_t flat_integer(struct flat table, size_t id, size_t size, uint32_t otherwise)
{
    size_t offset = locate(table, id);

    return offset ? load(table.buffer, offset, size) : otherwise;
}

size_t flat_count(struct flat vector)
{
    return load(vector.buffer, vector.offset, OFFSET_SIZE);
}

struct flat flat_element(struct flat vector, size_t index)
{
    if (index >= flat_count(vector))
        return (struct flat){0};
    return follow(vector.buffer, vector.offset + OFFSET_SIZE * (index + 1));
}
