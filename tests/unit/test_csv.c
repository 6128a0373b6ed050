/* The short ways to read a cell, held against the long ones. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "expr/spelled_float.h"
#include "rows/csv_plain.h"
#include "suites.h"

enum { FIELDS = 400, CELLS = 50 };

/* In a shape, # is any digit, and * is up to twenty of them. */
static const char *const numbers[] = {"*",   "-*",  "#",  "*.*",  "-#.*", "0.0*", "*,*",
                                      "#.#", "#,#", "*.", "-999", "#.0",  NULL};
static const char *const moments[] = {"20##-0#-2#",
                                      "####-1#-3#",
                                      "19##-0#-1# 1#:4#:5#",
                                      "2###-02-2#T2#:#0:#0Z",
                                      "1###-12-31 23:59:59.*",
                                      "2024-01-01T00:00:00.##Z",
                                      "2024-01-01 00:00:00+0#",
                                      NULL};
static const char *const words[] = {"true", "false", "no", "TRUE", "", " a ", "'=1", "#", NULL};

static const struct {
    struct type type;
    const char *const *shapes;
} kinds[] = {
    {{TYPE_INT32}, numbers},         {{TYPE_INT64}, numbers},           {{TYPE_DOUBLE}, numbers},
    {{TYPE_DECIMAL, 9, 2}, numbers}, {{TYPE_DECIMAL, 38, 24}, numbers}, {{TYPE_DATE}, moments},
    {{TYPE_TIMESTAMP}, moments},     {{TYPE_TIMESTAMPTZ}, moments},     {{TYPE_BOOLEAN}, words},
    {{TYPE_STRING}, words},
};

static const char *any_of(const char *const *texts)
{
    size_t count = 0;

    while (texts[count])
        count++;
    return texts[random_below(count)];
}

/* Now and then a byte is spoiled. */
static const char *random_cell(const char *const *shapes)
{
    struct buf cell = {.arena = arena};

    for (const char *next = any_of(shapes); *next; next++) {
        bool is_digit = *next == '#' || *next == '*';

        for (uint64_t count = *next == '*' ? 1 + random_below(20) : 1; count; count--)
            buf_byte(&cell, is_digit ? (uint8_t)('0' + random_below(10)) : (uint8_t)*next);
    }
    if (cell.size && random_below(5) == 0)
        cell.data[random_below(cell.size)] = (uint8_t) "0-+.,:/ eZ"[random_below(10)];
    return buf_string(&cell);
}

static struct csv_dialect random_dialect(void)
{
    struct csv_dialect dialect = {
        .trims = random_below(4) == 0,
        .is_guarded = random_below(8) == 0,
        .has_null = random_below(3) == 0,
        .is_year_first = random_below(2),
    };

    snprintf(dialect.null, sizeof(dialect.null), "%s", any_of(TEXTS("", "NA", "-999", "false")));
    return dialect;
}

static bool is_same_value(struct type type, const struct csv_value *a, const struct csv_value *b)
{
    if (a->is_null || b->is_null)
        return false;
    if (type.kind == TYPE_DOUBLE)
        return a->real == b->real && signbit(a->real) == signbit(b->real);
    return type.kind == TYPE_STRING ? bytes_equal(a->bytes, b->bytes) : a->ordinal == b->ordinal;
}

/* Whether the cell was plain. */
static bool read_both_ways(struct csv_field *field, const struct csv_dialect *dialect,
                           const char *text)
{
    csv_plain_reader *read_plain = csv_plain_reader_for(field, dialect);
    struct csv_field *before = arena_copy(arena, field, sizeof(*field));
    struct csv_field *plain = arena_copy(arena, field, sizeof(*field));
    const struct csv_cell cell = {bytes_of_text(text), random_below(2)};
    struct csv_value value, plain_value = {0};
    bool is_plain = read_plain && read_plain(plain, cell.text, &plain_value);
    enum csv_fault fault = csv_value_read(arena, field, &(struct csv_place){dialect}, cell, &value);

    if (is_plain && (fault || !is_same_value(field->type, &value, &plain_value)))
        ck_abort_msg("\"%s\" has another value", text);
    if (!bytes_equal(BYTES_OF(*plain), is_plain ? BYTES_OF(*field) : BYTES_OF(*before)))
        ck_abort_msg("\"%s\" leaves another profile", text);
    return is_plain;
}

START_TEST(a_plain_cell_reads_as_any_other)
{
    int plain_cells = 0;

    for (int i = 0; i < FIELDS; i++) {
        const struct csv_dialect dialect = random_dialect();
        struct csv_field *field = ARENA_NEW(arena, struct csv_field);

        field->type = kinds[_i].type;
        field->convention = (int)random_below(CSV_CONVENTIONS);
        field->is_inferred = random_below(2);
        field->may_widen = random_below(4) == 0;
        field->may_round = random_below(4) == 0;
        for (int j = 0; j < CELLS; j++)
            plain_cells += read_both_ways(field, &dialect, random_cell(kinds[_i].shapes));
    }
    ck_assert_int_gt(plain_cells, FIELDS);
}
END_TEST

/* By the definition in spelled_float.h, with the C library's arithmetic. */
static void check_double(uint64_t digits, int places)
{
    char text[64], again[64];
    int count = snprintf(text, sizeof(text), "%" PRIu64, digits);
    const struct spelled_number number = {digits, count, -places};
    double nearest;
    enum fit fit = spelled_number_float(&number, TYPE_DOUBLE, &nearest);

    snprintf(text, sizeof(text), "%" PRIu64 "e-%d", digits, places);
    if (nearest != strtod(text, NULL))
        ck_abort_msg("%s is not %a", text, nearest);
    snprintf(again, sizeof(again), "%.*e", count - 1, nearest);

    bool is_same = *again == *text && strncmp(again + 2, text + 1, (size_t)count - 1) == 0;
    bool comes_back = is_same || strtod(again, NULL) != nearest;
    if (digits % 10 && comes_back != (fit == FIT_EXACT))
        ck_abort_msg("%s has the fit %d", text, fit);
}

START_TEST(a_long_number_gives_the_nearest_double)
{
    const uint64_t least = UINT64_C(1000000000000000);

    for (int i = 0; i < 100000; i++) {
        uint64_t digits = random_below(100000000) * 1000000000 + random_below(1000000000);

        check_double(least + digits % ((i % 2 ? 99 : 9) * least), (int)random_below(24));
    }
    /* Doubles are spaced unevenly around a power of two. */
    for (int power = -16; power < 56; power++) {
        int places = 16 - (int)floor(log10(ldexp(1, power)));
        uint64_t digits = (uint64_t)(ldexpl(1, power) * powl(10, places));

        for (uint64_t near = digits - 40; near < digits + 40; near++)
            check_double(near, places);
    }
}
END_TEST

void add_csv_tests(TCase *tcase)
{
    ADD_TABLE_TEST(tcase, a_plain_cell_reads_as_any_other, kinds);
    tcase_add_test(tcase, a_long_number_gives_the_nearest_double);
}
