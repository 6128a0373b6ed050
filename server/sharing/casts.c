#include "sharing/casts.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "expr/moment.h"

#define MICROS_PER_DAY (NANOS_PER_DAY / 1000)
#define MAX_ZONE_OFFSET (MICROS_PER_DAY * 18 / 24) /* as in Java */
#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

/* A client that cuts a timestamp to milliseconds drops at most so many microseconds. */
enum { MAX_CUT = 999 };

/* Where a literal lies among a column's values. */
struct location {
    struct range near; /* once cast, all values below these are less, and all above greater */
    bool is_exact;     /* these are equal; otherwise each may be less, equal or greater */
    struct range fits; /* the cast of any other value wraps around, or is NULL */
};

/* The values of a type that equal a literal. False if it is not of that type. */
static bool find(struct arena *arena, const char *text, struct type type, struct range *equal)
{
    struct error ignored;

    return literal_locate(arena, (struct literal){LITERAL_STRING, text}, type, equal, &ignored);
}

static bool find_between(struct arena *arena, const char *low, const char *high, struct type type,
                         struct range *between)
{
    struct range last;

    if (!find(arena, low, type, between) || !find(arena, high, type, &last))
        return false;
    between->end = last.end;
    return true;
}

static bool find_integers(struct arena *arena, int128 low, int128 high, struct type type,
                          struct range *between)
{
    struct buf first = {.arena = arena}, last = {.arena = arena};

    buf_decimal(&first, low, 0);
    buf_decimal(&last, high, 0);
    return find_between(arena, buf_string(&first), buf_string(&last), type, between);
}

/* The cast drops a fraction. */
static bool locate_integer(struct arena *arena, struct cast cast, const char *literal,
                           struct location *at)
{
    struct type from = cast.column->type, to = {.kind = cast.to};
    struct range number;

    if (!find(arena, literal, to, &number) || number.start.ordinal == number.end.ordinal)
        return false;
    at->is_exact = type_family(from) == FAMILY_EXACT && type_scale(from) == 0;

    int128 whole = number.start.ordinal, slack = at->is_exact ? 0 : 1;
    return find_integers(arena, whole - slack, whole + slack, from, &at->near) &&
           find_integers(arena, type_min(to), type_max(to), from, &at->fits);
}

/* A cast that rounds gives the literal only for values between the literal's neighbours. */
static bool locate_real(struct arena *arena, struct cast cast, const char *literal,
                        struct location *at)
{
    struct type from = cast.column->type;

    if (!find(arena, literal, (struct type){.kind = TYPE_DOUBLE}, &at->near))
        return false;

    double number = value_to_double(at->near.start);
    if (from.kind == TYPE_FLOAT)
        at->is_exact = (double)(float)number == number || isnan(number);
    else
        at->is_exact = type_family(from) == FAMILY_FLOAT && cast.to == TYPE_DOUBLE;
    if (at->is_exact)
        return true;
    if (!(fabs(number) < FLT_MAX))
        return false;

    /* Engines disagree on whether 0.1 beside a float column is a float or a double. */
    bool is_single = cast.to == TYPE_FLOAT || from.kind == TYPE_FLOAT;
    double low = is_single ? nextafterf((float)number, -INFINITY) : nextafter(number, -INFINITY);
    double high = is_single ? nextafterf((float)number, INFINITY) : nextafter(number, INFINITY);
    return find_between(arena, arena_printf(arena, "%.17g", low),
                        arena_printf(arena, "%.17g", high), from, &at->near);
}

static int128 floor_divide(int128 number, int128 unit)
{
    return number / unit - (number % unit < 0);
}

/* Tarn's timestamps without a zone are shared as instants, as though they were in UTC. */
static bool locate_moment(struct cast cast, const char *literal, struct location *at)
{
    enum type_kind from = cast.column->type.kind;
    struct moment moment;

    if (from != TYPE_DATE && from != TYPE_TIMESTAMP && from != TYPE_TIMESTAMPTZ)
        return false;
    if (!moment_parse(literal, &moment) || !moment.has_date)
        return false;
    if (cast.to == TYPE_DATE && strlen(literal) != strlen("2013-01-31"))
        return false;

    int128 low = floor_divide(moment.nanos, 1000), high = low;
    if (cast.to == TYPE_TIMESTAMPTZ) {
        low -= low > 0 ? 0 : MAX_CUT; /* Spark's client cuts towards 1970 */
        high += MAX_CUT;
    } else if (from != TYPE_DATE) {
        high += MICROS_PER_DAY - 1;
    }
    at->is_exact = cast.to == TYPE_DATE && from == TYPE_DATE;
    if (!at->is_exact && (from == TYPE_DATE || !moment.has_zone)) {
        low -= MAX_ZONE_OFFSET;
        high += MAX_ZONE_OFFSET;
    }

    int128 unit = from == TYPE_DATE ? MICROS_PER_DAY : 1;
    at->near.start = (struct value){.ordinal = -floor_divide(-low, unit)};
    at->near.end = (struct value){.ordinal = floor_divide(high, unit) + 1};
    return true;
}

/* False for a cast that keeps no order, such as one to or from a string. */
static bool locate(struct arena *arena, struct cast cast, const char *literal, struct location *at)
{
    struct type from = cast.column->type;
    bool is_number = type_family(from) == FAMILY_EXACT || type_family(from) == FAMILY_FLOAT;

    *at = (struct location){.is_exact = true, .fits = RANGE_ALL};
    switch (cast.to) {
    case TYPE_INT32:
    case TYPE_INT64:
        return is_number && locate_integer(arena, cast, literal, at);
    case TYPE_FLOAT:
    case TYPE_DOUBLE:
        return is_number && locate_real(arena, cast, literal, at);
    case TYPE_DATE:
    case TYPE_TIMESTAMPTZ:
        return locate_moment(cast, literal, at);
    case TYPE_DECIMAL:
        return type_family(from) == FAMILY_EXACT && find(arena, literal, from, &at->near);
    case TYPE_BOOLEAN:
    case TYPE_STRING: /* Java reads any bytes that are not UTF-8 as the replacement character */
        return from.kind == cast.to && !strstr(literal, REPLACEMENT_CHARACTER) &&
               find(arena, literal, from, &at->near);
    default:
        return false;
    }
}

struct predicate cast_compare(struct arena *arena, struct cast cast, unsigned orders,
                              const char *literal)
{
    struct predicate rows = {PREDICATE_WITHIN, .column = cast.column};
    struct location at;

    if (!locate(arena, cast, literal, &at))
        return PREDICATE_TRUE;
    if (orders & ORDER_LESS)
        range_set_add(arena, &rows.values, (struct range){VALUE_BOTTOM, at.near.start});
    if (orders & ORDER_EQUAL || !at.is_exact)
        range_set_add(arena, &rows.values, at.near);
    if (orders & ORDER_GREATER)
        range_set_add(arena, &rows.values, (struct range){at.near.end, VALUE_TOP});
    range_set_add(arena, &rows.values, (struct range){VALUE_BOTTOM, at.fits.start});
    range_set_add(arena, &rows.values, (struct range){at.fits.end, VALUE_TOP});
    range_set_normalize(&rows.values, cast.column->type);
    return predicate_join(arena, PREDICATE_ALL, &rows, 1);
}

struct predicate column_null_test(struct arena *arena, const struct column *column, bool is_null)
{
    struct predicate rows = {PREDICATE_WITHIN, .column = column, .nulls = is_null};

    if (!is_null)
        range_set_add(arena, &rows.values, RANGE_ALL);
    return rows;
}
