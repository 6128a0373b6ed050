#include "parquet/bound.h"

#include <math.h>
#include <string.h>

static bool decode_integer(struct bytes bytes, bool big_endian, bool is_signed, int128 *number)
{
    if (bytes.size == 0 || bytes.size > sizeof(*number))
        return false;

    uint8_t highest = bytes.data[big_endian ? 0 : bytes.size - 1];
    uint128 bits = is_signed && highest >= 0x80 ? ~(uint128)0 : 0;
    for (size_t i = 0; i < bytes.size; i++)
        bits = bits << 8 | bytes.data[big_endian ? i : bytes.size - 1 - i];
    *number = (int128)bits;
    return true;
}

/* IEEE 754's binary16 has a sign, 5 bits of exponent and 10 of fraction. */
static double decode_half(unsigned bits)
{
    int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
    double magnitude = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);

    if (exponent == 31)
        magnitude = fraction ? NAN : INFINITY;
    return bits >> 15 ? -magnitude : magnitude;
}

/* Gives NaN for bytes of the wrong size. A float of fixed length is a FLOAT16. */
static double decode_float(enum physical_type physical, struct bytes bytes)
{
    union {
        uint16_t binary16;
        float binary32;
        double binary64;
    } number;

    if (bytes.size == 0 || bytes.size > sizeof(number))
        return NAN;
    memcpy(&number, bytes.data, bytes.size);
    if (physical == PHYSICAL_FIXED)
        return bytes.size == sizeof(number.binary16) ? decode_half(number.binary16) : NAN;
    if (physical == PHYSICAL_FLOAT)
        return bytes.size == sizeof(number.binary32) ? number.binary32 : NAN;
    return bytes.size == sizeof(number.binary64) ? number.binary64 : NAN;
}

static bool is_integer_size(const struct element *element, size_t size)
{
    switch (element->physical) {
    case PHYSICAL_BOOLEAN:
        return size == 1;
    case PHYSICAL_INT32:
        return size == sizeof(int32_t);
    case PHYSICAL_BYTE_ARRAY:
        return true;
    case PHYSICAL_FIXED:
        return size == (size_t)element->length;
    default:
        return size == sizeof(int64_t);
    }
}

bool bound_decode(const struct leaf *leaf, struct bytes bytes, struct value *value)
{
    const struct field *field = leaf->field;
    enum physical_type physical = leaf->element->physical;

    *value = (struct value){0};
    if (field->form == FORM_NULL || field->form == FORM_INT96)
        return false;
    if (type_is_bytes(field->type)) {
        value->bytes = bytes;
        return true;
    }
    if (type_family(field->type) == FAMILY_FLOAT) {
        double number = decode_float(physical, bytes);

        *value = value_of_double(number);
        return !isnan(number);
    }

    bool big_endian = physical >= PHYSICAL_BYTE_ARRAY; /* as decimals in bytes are */
    bool is_signed = type_min(field->type) < 0;
    if (!is_integer_size(leaf->element, bytes.size))
        return false;
    if (!decode_integer(bytes, big_endian, is_signed, &value->ordinal))
        return false;
    if (field->form == FORM_MILLIS)
        value->ordinal *= 1000;
    return value->ordinal >= type_min(field->type) && value->ordinal <= type_max(field->type);
}
