/* Literals, the order of values, and which types widen to which. */
#include <float.h>
#include <math.h>

#include "suites.h"

static struct type type_of(const char *text)
{
    struct error err;
    struct type type;

    ck_assert(type_take(&text, &type, &err));
    return type;
}

enum fit { EXACT, JUST_ABOVE, REFUSED };

static const struct {
    const char *type, *text;
    enum fit fit;
    int64_t ordinal;
} literals[] = {
    {"int64", "9007199254740993", EXACT, 9007199254740993},
    {"int64", "+1.20e1", EXACT, 12},
    {"int64", "0e99999", EXACT, 0},
    {"int64", "-0.5", JUST_ABOVE, -1},
    {"int64", "1e-99999", JUST_ABOVE, 0},
    {"int64", "1e", REFUSED},
    {"int64", ".", REFUSED},
    {"int64", "1,000", REFUSED},
    {"decimal(9,2)", ".5", EXACT, 50},
    {"decimal(9,2)", "-1.005", JUST_ABOVE, -101},
    {"double", "-0", EXACT, 0},
    {"double", "0x10", REFUSED},
    {"double", "", REFUSED},
    {"date", "2024-02-29", EXACT, 19782},
    {"date", "1969-12-31 12:00", JUST_ABOVE, -1},
    {"date", "2023-02-29", REFUSED},
    {"date", "2023-01-00", REFUSED},
    {"date", "01/02/2024", REFUSED},
    {"time", "00:00:01,5", EXACT, 1500000},
    {"time", "24:01", REFUSED},
    {"time", "1970-01-01 00:00", REFUSED},
    {"timestamp", "1969-12-31T23:59:59.9999995", JUST_ABOVE, -1},
    {"timestamp", "1970-01-01 00:00Z", REFUSED},
    {"timestamptz", "1970-01-01", EXACT, 0},
    {"timestamptz", "1970-01-01 05:30:00+0530", EXACT, 0},
    {"timestamptz", "1969-12-31t23:00 -01", EXACT, 0},
    {"timestamptz", "1970-01-01 00:00+05:", REFUSED},
    {"timestamp_ns", "1970-01-01 00:00:00.000000001000", EXACT, 1},
    {"timestamp_ns", "1970-01-01 00:00:00.0000000001", REFUSED},
};

START_TEST(places_a_literal_without_rounding)
{
    struct literal literal = {LITERAL_STRING, literals[_i].text};
    struct range equal;
    struct error err;
    bool located = literal_locate(arena, literal, type_of(literals[_i].type), &equal, &err);

    ck_assert_msg(located == (literals[_i].fit != REFUSED), "%s", literal.text);
    ck_assert_msg(!located ||
                      (equal.end.ordinal == literals[_i].ordinal + 1 &&
                       equal.end.ordinal - equal.start.ordinal == (literals[_i].fit == EXACT)),
                  "%s", literal.text);
}
END_TEST

START_TEST(orders_doubles_with_nan_on_top)
{
    const double rising[] = {-INFINITY, -DBL_MAX,     -1,      -DBL_TRUE_MIN,
                             0,         DBL_TRUE_MIN, DBL_MAX, INFINITY};

    for (size_t i = 0; i < COUNT_OF(rising); i++) {
        double next = i + 1 < COUNT_OF(rising) ? rising[i + 1] : -NAN;

        ck_assert_int_lt(value_compare(value_of_double(rising[i]), value_of_double(next)), 0);
        ck_assert(value_to_double(value_of_double(rising[i])) == rising[i]);
    }
    ck_assert_int_eq(value_compare(value_of_double(-0.0), value_of_double(0.0)), 0);
}
END_TEST

static const struct {
    const char *narrow, *wide;
    bool widens;
} widenings[] = {
    {"uint8", "int16", true},
    {"uint8", "int8", false},
    {"int8", "uint64", false},
    {"int16", "float", true},
    {"int32", "float", false},
    {"uint32", "double", true},
    {"double", "float", false},
    {"int32", "decimal(12,2)", true},
    {"int32", "decimal(11,2)", false},
    {"decimal(2,0)", "int8", true},
    {"decimal(3,0)", "int8", false},
    {"decimal(5,2)", "decimal(6,3)", true},
    {"decimal(5,2)", "decimal(5,3)", false},
    {"decimal(5,2)", "double", false},
    {"date", "int64", false},
};

START_TEST(widens_only_where_nothing_is_lost)
{
    ck_assert_msg(type_widens(type_of(widenings[_i].narrow), type_of(widenings[_i].wide)) ==
                      widenings[_i].widens,
                  "%s to %s", widenings[_i].narrow, widenings[_i].wide);
}
END_TEST

void add_value_tests(TCase *tcase)
{
    ADD_TABLE_TEST(tcase, places_a_literal_without_rounding, literals);
    tcase_add_test(tcase, orders_doubles_with_nan_on_top);
    ADD_TABLE_TEST(tcase, widens_only_where_nothing_is_lost, widenings);
}
