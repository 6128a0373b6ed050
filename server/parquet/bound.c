/* Decodes the minimum and maximum of a chunk's statistics. */
#include "parquet/element.h"

#include <math.h>
#include <string.h>

static bool decode_integer(struct bytes bytes, bool big_endian, bool is_signed, int128 *number)
{
    if (bytes.size == 0 || bytes.size > sizeof(*number))
        return false;

    uint128 bits =
        is_signed && bytes.data[big_endian ? 0 : bytes.size - 1] >= 0x80 ? ~(uint128)0 : 0;
    for (size_t i = 0; i < bytes.size; i++)
        bits = bits << 8 | bytes.data[big_endian ? i : bytes.size - 1 - i];
    *number = (int128)bits;
    return true;
}

static double decode_half(unsigned bits)
{
    int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
    double magnitude = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);

    if (exponent == 31)
        magnitude = fraction ? NAN : INFINITY;
    return bits >> 15 ? -magnitude : magnitude;
}

static double decode_float(enum physical_type physical, struct bytes bytes)
{
    union {
        uint16_t half;
        float single;
        double twice;
    } number;
    size_t size = physical == PHYSICAL_FIXED ? 2 : physical == PHYSICAL_FLOAT ? 4 : 8;

    if (bytes.size != size)
        return NAN;
    memcpy(&number, bytes.data, size);
    return size == 2 ? decode_half(number.half) : size == 4 ? number.single : number.twice;
}

bool element_bound(const struct leaf *leaf, struct bytes bytes, struct value *value)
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

    bool big_endian = physical >= PHYSICAL_BYTE_ARRAY; /* a decimal */
    size_t size = physical == PHYSICAL_BOOLEAN ? 1 : physical == PHYSICAL_INT32 ? 4 : 8;
    if (physical == PHYSICAL_FIXED)
        size = (size_t)leaf->element->length;
    if ((physical != PHYSICAL_BYTE_ARRAY && bytes.size != size) ||
        !decode_integer(bytes, big_endian, type_min(field->type) < 0, &value->ordinal))
        return false;
    if (field->form == FORM_MILLIS)
        value->ordinal *= 1000;
    return value->ordinal >= type_min(field->type) && value->ordinal <= type_max(field->type);
}
