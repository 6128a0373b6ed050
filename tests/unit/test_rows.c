/* Sets of rows, and rows sent as JSON. */
#include <string.h>

#include "base/row_set.h"
#include "ingest/json_rows.h"
#include "suites.h"

/* Past one of Roaring's containers. */
enum { ROWS = 70000 };

struct sample {
    struct row_set set;
    bool *has;
};

/* A row set stores empty sets and prefixes without a bitmap, so those must come up often. */
static struct sample random_sample(void)
{
    struct sample sample = {.has = ARENA_ARRAY(arena, bool, ROWS)};
    struct row_range ranges[8];
    size_t count = random_below(3) ? random_below(2) : random_below(COUNT_OF(ranges));

    for (size_t i = 0; i < count; i++) {
        int64_t start = random_below(2) ? (int64_t)random_below(ROWS) : 0;

        ranges[i] =
            (struct row_range){start, start + (int64_t)random_below((uint64_t)(ROWS - start))};
        memset(sample.has + start, true, (size_t)(ranges[i].end - start));
    }
    sample.set = row_set_of(arena, ranges, count);
    return sample;
}

/*
 * Checks a set against a flag for each row. The offset of 3 keeps its bits out of line with bytes.
 */
static void expect(struct row_set set, const bool *has)
{
    uint8_t *selection = arena_alloc(arena, ROWS / 8 + 1);
    int64_t count = 0, wrong = 0;

    row_set_mark(set, selection, 3);
    for (size_t row = 0; row < ROWS; row++) {
        count += has[row];
        wrong += has[row] != (selection[(row + 3) / 8] >> (7 - (row + 3) % 8) & 1);
    }
    ck_assert_int_eq(wrong, 0);
    ck_assert_int_eq(set.count, count);
}

START_TEST(row_sets_agree_with_arrays_of_flags)
{
    for (int round = 0; round < 100; round++) {
        struct sample a = random_sample(), b = random_sample();
        bool *both = ARENA_ARRAY(arena, bool, ROWS), *rest = ARENA_ARRAY(arena, bool, ROWS),
             *picked = ARENA_ARRAY(arena, bool, ROWS);
        uint8_t *selection = arena_alloc(arena, ROWS / 8 + 1);

        for (size_t row = 0, index = 5; row < ROWS; index += a.has[row++]) {
            both[row] = a.has[row] && b.has[row];
            rest[row] = a.has[row] && !b.has[row];
            picked[row] = a.has[row] && index < ROWS && b.has[index];
        }
        row_set_mark(b.set, selection, 5);
        expect(row_set_and(arena, a.set, b.set), both);
        expect(row_set_selected(arena, a.set, (struct bytes){selection, ROWS / 8 + 1}, 5), both);
        expect(row_set_minus(arena, a.set, b.set), rest);
        expect(row_set_by_rank(arena, a.set, b.set, 5), picked);

        struct buf out = {.arena = arena};
        struct row_set read;
        row_set_write(&out, a.set);

        struct bytes stored = buf_bytes(&out), cut = {stored.data, stored.size - 1};
        ck_assert(!row_set_take(arena, &cut, &read));
        ck_assert(row_set_take(arena, &stored, &read) && stored.size == 0);
        expect(read, a.has);
        arena_reset(arena);
    }
}
END_TEST

static const char columns[] =
    "[{'name':'n','type':'uint64'},{'name':'d','type':'decimal(30,2)','default':'1.5'},"
    "{'name':'t','type':'timestamptz'},{'name':'s','type':'struct<u:uuid,f:float>'},"
    "{'name':'m','type':'map<string,list<binary>>'}]";
static const char sent[] =
    "{\"T\":\"2013-01-31 13:00:00.5+01\",\"n\":18446744073709551615,\"m\":{\"k\":[\"a\",null]}}\n"
    "{\"d\":-1234567890123456789.1,\"s\":{\"u\":\"000102030405060708090A0B0C0D0E0F\",\"f\":NaN}}";

static bool encode(const struct column *schema, struct bytes text, struct file *file,
                   struct error *err)
{
    struct json_reader lines = json_reader_of(arena, text);

    return json_rows_encode(arena, schema, &(struct json_rows){.lines = &lines}, file, err);
}

/* Databases hold this form, so it can never change. */
START_TEST(inline_rows_have_one_stored_form)
{
    struct file file = {0};
    struct error err;

    ck_assert_msg(encode(schema_of(columns), bytes_of_text(sent), &file, &err), "%s", err.detail);
    ck_assert_str_eq(
        (const char *)file.content.data,
        "{\"0\":\"18446744073709551615\",\"1\":\"1.50\",\"2\":\"2013-01-31T12:00:00.500000Z\","
        "\"4\":[{\"0\":\"k\",\"1\":[\"61\",null]}]}\n"
        "{\"1\":\"-1234567890123456789.10\","
        "\"3\":{\"0\":\"00010203-0405-0607-0809-0a0b0c0d0e0f\",\"1\":\"NaN\"}}\n");
}
END_TEST

START_TEST(damaged_rows_are_taken_or_refused_with_a_cause)
{
    static const char noise[] = "\"\\{}[],:-+.eE019NI \n\xff";
    const struct column *schema = schema_of(columns);
    int taken = 0, refused = 0;

    for (int round = 0; round < 5000; round++) {
        size_t size = random_below(4) ? strlen(sent) : random_below(strlen(sent)) + 1;
        uint8_t *text = memcpy(arena_alloc(arena, size), sent, size); /* no NUL, so ASan sees */
        struct error err;
        struct file file;

        text[random_below(size)] = (uint8_t)noise[random_below(sizeof(noise))];
        if (encode(schema, (struct bytes){text, size}, &file, &err))
            taken++;
        else
            refused += (err.code == ERR_INVALID_JSON || err.code == ERR_INVALID_ROW) &&
                       strstr(err.detail, "line ");
    }
    ck_assert_int_eq(taken + refused, 5000);
    ck_assert(taken > 100 && refused > 100);
}
END_TEST

void add_rows_tests(TCase *tcase)
{
    tcase_add_test(tcase, row_sets_agree_with_arrays_of_flags);
    tcase_add_test(tcase, inline_rows_have_one_stored_form);
    tcase_add_test(tcase, damaged_rows_are_taken_or_refused_with_a_cause);
}
