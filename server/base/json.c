#include "base/json.h"

#include <ctype.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum { REAL_TEXT_SIZE = 32 };

static void release(void *value)
{
    json_decref(value);
}

json_t *json_keep(struct arena *arena, json_t *value)
{
    arena_defer(arena, release, or_abort(value));
    return value;
}

static void format_shortest(double real, char text[REAL_TEXT_SIZE])
{
    for (int digits = 1; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, REAL_TEXT_SIZE, "%.*g", digits, real);
        if (strtod(text, NULL) == real)
            return;
    }
}

/* A number's digits, without its point, its exponent and the zeros at either end. */
static struct bytes significant_digits(struct arena *arena, const char *number)
{
    struct buf digits = {.arena = arena};

    for (; *number && tolower(*number) != 'e'; number++)
        if (isdigit(*number) && (digits.size || *number != '0'))
            buf_byte(&digits, (uint8_t)*number);
    while (digits.size && digits.data[digits.size - 1] == '0')
        digits.size--;
    return buf_bytes(&digits);
}

static bool check_real(struct bytes token, struct error *err)
{
    struct arena *arena = arena_new();
    const char *written = arena_copy(arena, token.data, token.size);
    char kept[REAL_TEXT_SIZE];

    format_shortest(strtod(written, NULL), kept);
    bool exact = bytes_equal(significant_digits(arena, written), significant_digits(arena, kept));
    if (!exact)
        error_set(err, ERR_INVALID_JSON, "the number %.60s would lose digits; send it as a string",
                  written);
    arena_free(arena);
    return exact;
}

/* jansson rounds a fraction to a double without a word. `text` is known to be valid JSON. */
static bool check_reals(struct bytes text, struct error *err)
{
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == '"') {
            for (i++; text.data[i] != '"'; i++)
                i += text.data[i] == '\\';
        } else if (isdigit(text.data[i])) {
            size_t start = i;
            bool real = false;

            for (; i < text.size && strchr("0123456789.eE+-", text.data[i]); i++)
                real |= !isdigit(text.data[i]);
            if (real && !check_real((struct bytes){text.data + start, i - start}, err))
                return false;
        }
    }
    return true;
}

static const char *explain(const json_error_t *problem)
{
    switch (json_error_code(problem)) {
    case json_error_numeric_overflow:
        return "a number would lose digits; send it as a string";
    case json_error_null_character:
        return "a string may not hold \\u0000";
    default:
        return problem->text;
    }
}

bool json_parse(struct arena *arena, struct bytes text, json_t **value, struct error *err)
{
    json_error_t problem;

    if (bytes_start_with(text, "\xff\xfe") || bytes_start_with(text, "\xfe\xff"))
        return fail(err, ERR_INVALID_JSON, "the JSON is in UTF-16; save it as UTF-8");
    if (bytes_start_with(text, "\xef\xbb\xbf"))
        text = bytes_skip(text, 3);
    *value = json_loadb(text.size ? (const char *)text.data : "", text.size,
                        JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &problem);
    if (!*value)
        return fail(err, ERR_INVALID_JSON, "invalid JSON at line %d, column %d: %s", problem.line,
                    problem.column, explain(&problem));
    json_keep(arena, *value);
    return check_reals(text, err);
}

static int add_chunk(const char *chunk, size_t size, void *buf)
{
    buf_add(buf, (struct bytes){(const uint8_t *)chunk, size});
    return 0;
}

/* Not json_dump_callback alone: it would write 0.1 as 0.10000000000000001. */
void buf_json(struct buf *buf, const json_t *value)
{
    const char *key, *separator = "";
    const json_t *item;
    size_t i;

    if (json_is_object(value)) {
        buf_byte(buf, '{');
        json_object_foreach ((json_t *)value, key, item) {
            buf_text(buf, separator);
            buf_json_string(buf, key);
            buf_byte(buf, ':');
            buf_json(buf, item);
            separator = ",";
        }
        buf_byte(buf, '}');
    } else if (json_is_array(value)) {
        buf_byte(buf, '[');
        json_array_foreach (value, i, item) {
            buf_text(buf, i ? "," : "");
            buf_json(buf, item);
        }
        buf_byte(buf, ']');
    } else if (json_is_string(value)) {
        buf_json_string(buf, json_string_value(value));
    } else if (json_is_real(value)) {
        buf_text(buf, json_number_text(buf->arena, value));
    } else {
        json_dump_callback(value, add_chunk, buf, JSON_ENCODE_ANY);
    }
}

const char *json_number_text(struct arena *arena, const json_t *number)
{
    if (json_is_integer(number))
        return arena_printf(arena, "%" JSON_INTEGER_FORMAT, json_integer_value(number));

    char *text = arena_alloc(arena, REAL_TEXT_SIZE);
    format_shortest(json_real_value(number), text);
    return strpbrk(text, ".e") ? text : arena_printf(arena, "%s.0", text);
}

static bool read_integer(const struct member *member, const json_t *value, struct error *err)
{
    double real = json_real_value(value);
    bool is_whole = json_is_real(value) && real == trunc(real) && fabs(real) <= JSON_SAFE_MAX;
    int64_t number = is_whole ? (int64_t)real : json_integer_value(value);
    bool valid = json_is_string(value)
                     ? integer_parse(json_string_value(value), member->min, member->max, &number)
                     : (is_whole || json_is_integer(value)) && number >= member->min &&
                           number <= member->max;

    if (!valid)
        return fail(err, ERR_INVALID_REQUEST,
                    "\"%s\" must be an integer from %" PRId64 " to %" PRId64, member->name,
                    member->min, member->max);
    *member->integer = number;
    return true;
}

static bool read_member(const struct member *member, json_t *value, struct error *err)
{
    if (member->integer)
        return read_integer(member, value, err);
    if (member->any)
        *member->any = value;
    else if (member->string && json_is_string(value))
        *member->string = json_string_value(value);
    else if (member->boolean && json_is_boolean(value))
        *member->boolean = json_is_true(value);
    else if (member->array && json_is_array(value))
        *member->array = value;
    else if (member->object && json_is_object(value))
        *member->object = value;
    else
        return fail(err, ERR_INVALID_REQUEST, "\"%s\" must be %s", member->name,
                    member->string    ? "a string"
                    : member->boolean ? "true or false"
                    : member->array   ? "an array"
                                      : "an object");
    return true;
}

static bool check_known(const char *key, const struct member *members, struct error *err)
{
    char known[256] = "none";
    size_t size = 0;

    for (const struct member *member = members; member->name; member++)
        if (strcmp(member->name, key) == 0)
            return true;
    for (; members->name && size < sizeof(known); members++)
        size += (size_t)snprintf(known + size, sizeof(known) - size, "%s%s", size ? ", " : "",
                                 members->name);
    return fail(err, ERR_INVALID_REQUEST, "unknown field \"%.100s\" (known: %s)", key, known);
}

bool json_read(json_t *object, const struct member *members, struct error *err)
{
    const char *key;
    json_t *value;

    if (!json_is_object(object))
        return fail(err, ERR_INVALID_REQUEST, "expected a JSON object");
    json_object_foreach (object, key, value)
        if (!check_known(key, members, err))
            return false;
    for (const struct member *member = members; member->name; member++) {
        value = json_object_get(object, member->name);
        if (value && !json_is_null(value)) {
            if (!read_member(member, value, err))
                return false;
        } else if (member->required) {
            return fail(err, ERR_INVALID_REQUEST, "\"%s\" is required", member->name);
        }
    }
    return true;
}

bool json_read_strings(struct arena *arena, const json_t *array, const char *field,
                       const char ***strings, struct error *err)
{
    *strings = ARENA_ARRAY(arena, const char *, json_array_size(array) + 1);
    for (size_t i = 0; i < json_array_size(array); i++) {
        (*strings)[i] = json_string_value(json_array_get(array, i));
        if (!(*strings)[i])
            return fail(err, ERR_INVALID_REQUEST, "%s[%zu] must be a string", field, i);
    }
    return true;
}
