#include "rows/csv_plain.h"

#include <float.h>

#include "base/clock.h"
#include "expr/spelled_float.h"

enum { INT64_DIGITS = 18, MICRO_DIGITS = 6, MOST_BYTES = 32 };

struct plain_number {
    uint64_t digits;
    int whole, places; /* the digits before the mark, of which a lone 0 is none, and after it */
    int count;         /* of all but the leading zeros */
    bool is_negative;
};

/* Adds a run of digits to a number, and gives its end. */
static inline const uint8_t *add_digits(const uint8_t *at, const uint8_t *end, uint64_t *number)
{
    uint64_t sum = *number;

    for (; at < end && *at - (unsigned)'0' <= 9; at++)
        sum = sum * 10 + (*at - (unsigned)'0');
    *number = sum;
    return at;
}

/* Neither 007, which is a code, nor 1.234, which may be a thousand. */
static inline __attribute__((always_inline)) bool
take_number(const struct csv_field *field, struct bytes text, struct plain_number *number)
{
    const uint8_t *end = text.data + text.size;
    bool is_negative = text.size && *text.data == '-';
    const uint8_t *start = text.data + is_negative;
    uint64_t digits = 0;

    if (start == end || end - start > MOST_BYTES)
        return false;

    const uint8_t *mark = *start == '0' ? ++start : add_digits(start, end, &digits);
    int whole = (int)(mark - start);
    if (mark == end) {
        *number = (struct plain_number){digits, whole, .count = whole, .is_negative = is_negative};
        return whole <= INT64_DIGITS;
    }
    if (mark == text.data + is_negative || *mark != (uint8_t) ".,"[field->convention])
        return false;

    const uint8_t *first = mark + 1;
    while (!whole && first < end && *first == '0')
        first++;
    if (add_digits(first, end, &digits) != end)
        return false;
    *number = (struct plain_number){digits, whole, (int)(end - mark - 1),
                                    whole + (int)(end - first), is_negative};
    return number->count <= INT64_DIGITS && number->places && number->places != 3;
}

static inline int64_t signed_digits(struct plain_number number)
{
    return number.is_negative ? -(int64_t)number.digits : (int64_t)number.digits;
}

/*
 * Notes a number as csv_see_number does, unless it is a fraction that needs more: a field's first,
 * which is kept as an example, or one like 5.0, which counts as an integer if the type may widen.
 */
static inline bool see_number(struct csv_field *field, struct plain_number number)
{
    struct csv_profile *profile = &field->profile;
    struct csv_extent *extent = &profile->extents[number.places ? field->convention : CSV_EITHER];
    struct csv_tally *fractions = &profile->needs[field->convention];

    if (number.places && (!fractions->count || field->may_widen))
        return false;
    profile->sights |= SAW_NUMBER;
    if (number.places)
        fractions->count++;
    else if (number.digits)
        profile->has_bare = true;
    if (!field->is_inferred && !field->may_widen)
        return true;
    extent->whole_digits = MAX(extent->whole_digits, number.whole);
    if (number.places) {
        extent->has_fraction = true;
        extent->scale = MAX(extent->scale, number.places);
    } else if (signed_digits(number) > extent->high) {
        extent->high = signed_digits(number);
    } else if (signed_digits(number) < extent->low) {
        extent->low = signed_digits(number);
    }
    return true;
}

/* Whether it may be the first that no double holds, which a guessed type depends on. */
static inline bool may_be_first_long(const struct csv_field *field, struct plain_number number)
{
    int convention = number.places ? field->convention : CSV_EITHER;

    return number.count > DBL_DIG && field->is_inferred &&
           !field->profile.extents[convention].exceeds_double;
}

static inline bool read_exact(struct csv_field *field, struct bytes text, int whole_digits,
                              struct csv_value *value)
{
    struct plain_number number;

    if (!take_number(field, text, &number) || may_be_first_long(field, number))
        return false;
    if (number.whole > whole_digits || number.places > field->type.scale)
        return false;
    value->ordinal = signed_digits(number);
    if (number.places < field->type.scale)
        value->ordinal *= power_of_ten(field->type.scale - number.places);
    return see_number(field, number);
}

static bool read_int32(struct csv_field *field, struct bytes text, struct csv_value *value)
{
    return read_exact(field, text, 9, value);
}

static bool read_int64(struct csv_field *field, struct bytes text, struct csv_value *value)
{
    return read_exact(field, text, INT64_DIGITS, value);
}

static bool read_decimal(struct csv_field *field, struct bytes text, struct csv_value *value)
{
    return read_exact(field, text, field->type.precision - field->type.scale, value);
}

static bool read_double(struct csv_field *field, struct bytes text, struct csv_value *value)
{
    struct plain_number number;

    if (!take_number(field, text, &number))
        return false;

    const struct spelled_number spelled = {number.digits, number.count, -number.places,
                                           .is_negative = number.is_negative};
    return spelled_number_float(&spelled, TYPE_DOUBLE, &value->real) == FIT_EXACT &&
           see_number(field, number);
}

/* Anything but two digits gives a number that is too large for any part of a date. */
static inline int two_digits(const uint8_t *text)
{
    unsigned tens = text[0] - (unsigned)'0', ones = text[1] - (unsigned)'0';

    return tens <= 9 && ones <= 9 ? (int)(tens * 10 + ones) : 10000;
}

/* The years are those that every type of timestamp reaches. */
static inline bool take_date(const uint8_t *text, int64_t *days)
{
    int year = two_digits(text) * 100 + two_digits(text + 2);

    return text[4] == '-' && text[7] == '-' && year >= 1700 && year < 2200 &&
           spelled_date_days(year, two_digits(text + 5), two_digits(text + 8), days);
}

static bool read_date(struct csv_field *field, struct bytes text, struct csv_value *value)
{
    int64_t days;

    if (text.size != strlen("2013-01-31") || !take_date(text.data, &days))
        return false;
    value->ordinal = days;
    field->profile.sights |= SAW_DATE;
    return true;
}

/* Like 13:45:00 or 13:45:00.25, to the microsecond at most. */
static inline bool take_time(const uint8_t *text, const uint8_t *end, int64_t *micros)
{
    int hour = two_digits(text), minute = two_digits(text + 3), second = two_digits(text + 6);
    const uint8_t *point = text + strlen("13:45:00");
    uint64_t fraction = 0;

    if (text[2] != ':' || text[5] != ':' || hour >= 24 || minute >= 60 || second >= 60)
        return false;
    *micros = ((hour * 60 + minute) * 60 + second) * SECOND;
    if (point == end)
        return true;

    ptrdiff_t places = end - point - 1;
    if (*point != '.' || places < 1 || places > MICRO_DIGITS ||
        add_digits(point + 1, end, &fraction) != end)
        return false;
    *micros += (int64_t)fraction * (int64_t)power_of_ten(MICRO_DIGITS - (int)places);
    return true;
}

static bool read_timestamp(struct csv_field *field, struct bytes text, struct csv_value *value)
{
    int64_t days, micros;

    if (text.size < strlen("2013-01-31 13:45:00") || !take_date(text.data, &days))
        return false;

    const uint8_t *gap = text.data + strlen("2013-01-31"), *end = text.data + text.size;
    bool has_zone = field->type.kind == TYPE_TIMESTAMPTZ && end[-1] == 'Z';

    if ((*gap != ' ' && *gap != 'T') || !take_time(gap + 1, end - has_zone, &micros))
        return false;
    value->ordinal = days * DAY_SECONDS * SECOND + micros;
    field->profile.sights |= has_zone ? SAW_ZONED : SAW_LOCAL;
    return true;
}

static bool read_boolean(struct csv_field *field, struct bytes text, struct csv_value *value)
{
    bool truth = text.size == strlen("true");

    if (truth ? memcmp(text.data, "true", text.size) != 0
              : text.size != strlen("false") || memcmp(text.data, "false", text.size) != 0)
        return false;
    value->ordinal = truth;
    field->profile.sights |= SAW_BOOLEAN;
    return true;
}

static bool read_string(struct csv_field *field, struct bytes text, struct csv_value *value)
{
    value->bytes = text;
    return text.size && (!field->is_inferred || field->profile.sights & SAW_TEXT);
}

/* Whether the text that stands for NULL might pass for a value, as -999 would. */
static bool may_read_null(struct type type, const struct csv_dialect *dialect)
{
    if (!dialect->has_null || !*dialect->null)
        return false;
    return type.kind == TYPE_STRING || type.kind == TYPE_BOOLEAN ||
           strpbrk(dialect->null, "0123456789");
}

csv_plain_reader *csv_plain_reader_for(const struct csv_field *field,
                                       const struct csv_dialect *dialect)
{
    static csv_plain_reader *const readers[TYPE_COUNT] = {
        [TYPE_BOOLEAN] = read_boolean,
        [TYPE_INT32] = read_int32,
        [TYPE_INT64] = read_int64,
        [TYPE_DOUBLE] = read_double,
        [TYPE_DECIMAL] = read_decimal,
        [TYPE_STRING] = read_string,
        [TYPE_DATE] = read_date,
        [TYPE_TIMESTAMP] = read_timestamp,
        [TYPE_TIMESTAMPTZ] = read_timestamp,
    };
    struct type type = field->type;

    if (dialect->is_guarded || type.extension || (type.kind == TYPE_STRING && dialect->trims))
        return NULL;
    return may_read_null(type, dialect) ? NULL : readers[type.kind];
}
