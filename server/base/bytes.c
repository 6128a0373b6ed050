#include "base/bytes.h"

#include <stdio.h>
#include <string.h>

struct bytes bytes_of_text(const char *text)
{
    return (struct bytes){(const uint8_t *)text, strlen(text)};
}

struct bytes bytes_copy(struct arena *arena, struct bytes bytes)
{
    return (struct bytes){arena_copy(arena, bytes.data, bytes.size), bytes.size};
}

int bytes_compare(struct bytes a, struct bytes b)
{
    int order = a.size && b.size ? memcmp(a.data, b.data, MIN(a.size, b.size)) : 0;

    return order ? order : (a.size > b.size) - (a.size < b.size);
}

bool bytes_equal(struct bytes a, struct bytes b)
{
    return a.size == b.size && bytes_compare(a, b) == 0;
}

bool bytes_start_with(struct bytes bytes, const char *prefix)
{
    bytes.size = MIN(bytes.size, strlen(prefix));
    return bytes_equal(bytes, bytes_of_text(prefix));
}

bool bytes_take_varint(struct bytes *bytes, uint128 *number)
{
    uint64_t low = 0;
    size_t i = 0;

    /* Nearly every number ends within 63 bits, and those shift much faster. */
    for (; i < MIN(bytes->size, 9); i++) {
        low |= (uint64_t)(bytes->data[i] & 0x7f) << (7 * i);
        if (bytes->data[i] < 0x80) {
            *number = low;
            *bytes = bytes_skip(*bytes, i + 1);
            return true;
        }
    }
    for (*number = low; i < bytes->size && 7 * i < 128; i++) {
        *number |= (uint128)(bytes->data[i] & 0x7f) << (7 * i);
        if (bytes->data[i] < 0x80) {
            *bytes = bytes_skip(*bytes, i + 1);
            return true;
        }
    }
    return false;
}

bool bytes_take_zigzag(struct bytes *bytes, int128 *number)
{
    uint128 folded;

    if (!bytes_take_varint(bytes, &folded))
        return false;
    *number = (int128)(folded >> 1) ^ -(int128)(folded & 1);
    return true;
}

bool bytes_take_sized(struct bytes *bytes, struct bytes *taken)
{
    uint128 size;

    return bytes_take_varint(bytes, &size) && bytes_take(bytes, size, taken);
}

void buf_reserve(struct buf *buf, size_t size)
{
    if (buf->data && buf->size + size < buf->capacity)
        return;
    buf->capacity = MAX(2 * buf->capacity, buf->size + size + 128);

    uint8_t *grown = arena_alloc(buf->arena, buf->capacity);
    if (buf->data)
        memcpy(grown, buf->data, buf->size);
    buf->data = grown;
}

void buf_truncate(struct buf *buf, size_t size)
{
    if (size < buf->size) {
        buf->size = size;
        buf->data[size] = '\0';
    }
}

void buf_text(struct buf *buf, const char *text)
{
    buf_add(buf, bytes_of_text(text));
}

void buf_texts(struct buf *buf, const char *const *texts)
{
    for (; *texts; texts++)
        buf_text(buf, *texts);
}

void buf_printf(struct buf *buf, const char *format, ...)
{
    char small[256];
    va_list args;

    va_start(args, format);
    size_t size = (size_t)vsnprintf(small, sizeof(small), format, args);
    va_end(args);

    if (size < sizeof(small)) {
        buf_add(buf, (struct bytes){(const uint8_t *)small, size});
        return;
    }
    va_start(args, format);
    vsnprintf((char *)buf_extend(buf, size), size + 1, format, args);
    va_end(args);
}

void buf_varint(struct buf *buf, uint128 number)
{
    size_t size = 1;

    for (uint128 rest = number; rest >= 0x80; rest >>= 7)
        size++;

    uint8_t *next = buf_extend(buf, size);
    for (; number >= 0x80; number >>= 7)
        *next++ = (uint8_t)number | 0x80;
    *next = (uint8_t)number;
}

void buf_zigzag(struct buf *buf, int128 number)
{
    buf_varint(buf, ((uint128)number << 1) ^ (number < 0 ? ~(uint128)0 : 0));
}

void buf_sized(struct buf *buf, struct bytes bytes)
{
    buf_varint(buf, bytes.size);
    buf_add(buf, bytes);
}

void buf_quoted(struct buf *buf, char quote, const char *text)
{
    buf_byte(buf, (uint8_t)quote);
    for (; *text; text++) {
        if (*text == quote)
            buf_byte(buf, (uint8_t)quote);
        buf_byte(buf, (uint8_t)*text);
    }
    buf_byte(buf, (uint8_t)quote);
}

struct bytes buf_bytes(const struct buf *buf)
{
    return (struct bytes){(const uint8_t *)buf_string(buf), buf->size};
}

const char *buf_string(const struct buf *buf)
{
    return buf->data ? (const char *)buf->data : "";
}
