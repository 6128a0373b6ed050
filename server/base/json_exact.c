#include "base/json_exact.h"

#include <ctype.h>
#include <float.h>
#include <string.h>

/* No name holds a control character. */
#define NUMBER_KEY "\001"
#define NUMBER_KEY_JSON "\\u0001"

static size_t span(struct bytes text, size_t from, const char *characters)
{
    size_t end = from;

    while (end < text.size && text.data[end] && strchr(characters, text.data[end]))
        end++;
    return end - from;
}

/* The size of the number that the text begins with, if it is one to keep from jansson. Else 0. */
static size_t wide_number_size(struct bytes text)
{
    size_t sign = text.data[0] == '-', digits = span(text, sign, "0123456789");
    size_t plain = span(text, sign, "0123456789."), size = span(text, sign, "0123456789.eE+-");

    if (bytes_start_with(bytes_skip(text, sign), "Infinity"))
        return sign + strlen("Infinity");
    if (bytes_start_with(text, "NaN"))
        return strlen("NaN");
    if (digits == 0 || (digits > 1 && text.data[sign] == '0')) /* not JSON: jansson will say so */
        return 0;
    return size > plain || size > (digits == size ? 18 : DBL_DIG) ? sign + size : 0;
}

/* Gives the text itself if it has no wide number. */
static struct bytes wrap_wide_numbers(struct arena *arena, struct bytes text)
{
    struct buf out = {.arena = arena};
    size_t copied = 0, size;

    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == '"') {
            for (i++; i < text.size && text.data[i] != '"'; i++)
                i += text.data[i] == '\\';
        } else if (!isdigit(text.data[i]) && text.data[i] != '-' && !isupper(text.data[i])) {
            continue;
        } else if ((size = wide_number_size(bytes_skip(text, i)))) {
            buf_add(&out, (struct bytes){text.data + copied, i - copied});
            buf_printf(&out, "{\"" NUMBER_KEY_JSON "\":\"%.*s\"}", (int)size, text.data + i);
            copied = i + size;
            i = copied - 1;
        } else {
            i += span(text, i + 1, "0123456789.eE+-");
        }
    }
    if (copied == 0)
        return text;
    buf_add(&out, bytes_skip(text, copied));
    return buf_bytes(&out);
}

/* Skips some bytes, and then any space. Files that cat has joined have several byte-order marks. */
static void advance(struct json_reader *reader, size_t size)
{
    do {
        size += span(reader->rest, size, " \t\r\n");
        for (size_t i = 0; i < size && i < reader->rest.size; i++)
            reader->line += reader->rest.data[i] == '\n';
        reader->rest = bytes_skip(reader->rest, size);
        size = strlen(JSON_BYTE_ORDER_MARK);
    } while (bytes_start_with(reader->rest, JSON_BYTE_ORDER_MARK));
}

struct json_reader json_reader_of(struct arena *arena, struct bytes text)
{
    struct json_reader reader = {wrap_wide_numbers(arena, text), .line = 1};

    advance(&reader, 0);
    return reader;
}

bool json_reader_take(struct json_reader *reader, struct arena *arena, json_t **value,
                      struct error *err)
{
    size_t size;

    if (!json_parse_first(arena, reader->rest, reader->line, value, &size, err))
        return false;
    advance(reader, size);
    return true;
}

const char *json_exact_number(struct arena *arena, const json_t *value)
{
    if (json_is_number(value))
        return json_number_text(arena, value);
    return json_object_size(value) == 1 ? json_string_value(json_object_get(value, NUMBER_KEY))
                                        : NULL;
}
