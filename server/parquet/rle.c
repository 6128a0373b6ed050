#include "parquet/rle.h"

#include <string.h>

/* Numbers are packed eight at a time, which makes `width` whole bytes. */
enum { PACK = 8 };

unsigned rle_width(uint32_t highest)
{
    return highest ? RLE_MAX_WIDTH - (unsigned)__builtin_clz(highest) : 0;
}

static bool begin_run(struct rle_reader *reader)
{
    struct bytes repeated;
    uint128 header;

    if (!bytes_take_varint(&reader->rest, &header) || header > UINT32_MAX)
        return false;

    uint64_t count = (uint64_t)header >> 1;
    if (header & 1) { /* some writers leave out the padding of the last run */
        reader->packed =
            (struct bytes){reader->rest.data, MIN(count * reader->width, reader->rest.size)};
        reader->rest = bytes_skip(reader->rest, reader->packed.size);
        reader->left = reader->packed.size * PACK / reader->width;
        reader->next_bit = 0;
        return true;
    }
    if (!bytes_take(&reader->rest, howmany(reader->width, 8), &repeated))
        return false;
    reader->packed.data = NULL;
    reader->left = count;
    reader->repeated = 0;
    memcpy(&reader->repeated, repeated.data, repeated.size);
    return true;
}

static uint32_t unpack(struct rle_reader *reader)
{
    size_t first = reader->next_bit / 8, shift = reader->next_bit % 8;
    uint64_t word = 0;

    if (first + sizeof(word) <= reader->packed.size)
        memcpy(&word, reader->packed.data + first, sizeof(word));
    else
        memcpy(&word, reader->packed.data + first, reader->packed.size - first);
    reader->next_bit += reader->width;
    return (uint32_t)(word >> shift & ((UINT64_C(1) << reader->width) - 1));
}

size_t rle_take(struct rle_reader *reader, size_t limit, uint32_t *number)
{
    *number = 0;
    if (reader->width == 0)
        return limit;
    while (reader->left == 0)
        if (!begin_run(reader))
            return 0;

    size_t taken = reader->packed.data ? 1 : MIN(limit, reader->left);
    *number = reader->packed.data ? unpack(reader) : reader->repeated;
    reader->left -= taken;
    return taken;
}

static size_t run_length(const uint32_t *numbers, size_t count)
{
    size_t length = 1;

    while (length < count && numbers[length] == numbers[0])
        length++;
    return length;
}

/* Pads the numbers with zeros to a multiple of PACK. */
static void write_packed(struct buf *out, const uint32_t *numbers, size_t count, unsigned width)
{
    size_t packs = howmany(count, PACK);
    uint64_t word = 0;
    unsigned bits = 0;

    buf_varint(out, packs << 1 | 1);

    uint8_t *next = buf_extend(out, packs * width);
    for (size_t i = 0; i < packs * PACK; i++) {
        word |= (uint64_t)(i < count ? numbers[i] : 0) << bits;
        for (bits += width; bits >= 8; bits -= 8, word >>= 8)
            *next++ = (uint8_t)word;
    }
}

void rle_write(struct buf *out, const uint32_t *numbers, size_t count, unsigned width)
{
    for (size_t start = 0, end; start < count; start = end) {
        size_t length = run_length(numbers + start, count - start);

        end = start + length;
        if (length >= PACK || end == count) {
            buf_varint(out, length << 1);
            buf_add(out, (struct bytes){(const uint8_t *)&numbers[start], howmany(width, 8)});
            continue;
        }
        end = start + PACK;
        while (end < count && run_length(numbers + end, MIN(count - end, PACK)) < PACK)
            end += PACK;
        end = MIN(end, count);
        write_packed(out, numbers + start, end - start, width);
    }
}
