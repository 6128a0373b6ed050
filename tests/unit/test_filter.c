#include <string.h>

#include "suites.h"

static const struct column *schema(void)
{
    return schema_of("[{'name':'x','type':'int8'}, {'name':'s','type':'string'},"
                     " {'name':'ok','type':'boolean'}, {'name':'date','type':'date'},"
                     " {'name':'in','type':'struct<a:int8>'}, {'name':'x.y','type':'list<int8>'}]");
}

static const struct {
    const char *why, *filter, *same;
} synonyms[] = {
    {"AND binds tighter than OR", "x = 1 OR s = 'a' AND ok", "x = 1 OR (s = 'a' AND ok = TRUE)"},
    {"NOT binds tighter than AND", "NOT x = 1 AND ok", "x <> 1 AND ok"},
    {"NOT of a junction", "NOT (x < 1 OR s IS NULL)", "x >= 1 AND s IS NOT NULL"},
    {"a value on the left", "5 > x", "x <= 4"},
    {"a fraction among integers", "x > -1.5 AND x < 2.5", "x BETWEEN -1 AND 2"},
    {"no integer equals a fraction", "x <> 0.5", "x IS NOT NULL"},
    {"a value past the type's end", "x < 1e99999999999", "x IS NOT NULL"},
    {"a NULL in NOT IN makes it never true", "x NOT IN (1, NULL)", "FALSE"},
    {"a NULL in IN adds nothing", "x IN (2, NULL, 1, 2)", "x BETWEEN 1 AND 2"},
    {"half of a NOT BETWEEN can be true", "x NOT BETWEEN 1 AND NULL", "x < 1"},
    {"NULL is neither", "x = 1 OR NOT x = 1", "x IS NOT NULL"},
    {"everything", "x IS NULL OR x > 0 OR x <= 0", "1 = 1"},
    {"a prefix", "s LIKE 'ab%'", "s >= 'ab' AND s < 'ac'"},
    {"a pattern without a wildcard", "s LIKE 'a\\_\\%'", "s = 'a_%'"},
    {"a doubled quote", "s = 'it''s'", "`S` = 'it''s'"},
    {"a column named as a type", "date >= DATE '2024-02-29'", "date > '2024-02-28 00:00:01'"},
    {"a false boolean", "NOT ok", "ok = false"},
    {"no-break spaces", "ok\u00a0AND\u00a0x\u00a0=\u00a01", "ok AND x = 1"},
    {"no spaces", "x>-1 and\"in\".a=1", "x >= 0 AND \"IN\".A = 1"},
};

START_TEST(means_the_same)
{
    const struct column *columns = schema();
    struct predicate a = predicate_of(columns, synonyms[_i].filter);
    struct predicate b = predicate_of(columns, synonyms[_i].same),
                     other = predicate_of(columns, "x = 9");
    struct digest digests[] = {predicate_digest(arena, &a), predicate_digest(arena, &b),
                               predicate_digest(arena, &other)};

    ck_assert_msg(bytes_equal(BYTES_OF(digests[0]), BYTES_OF(digests[1])), "%s", synonyms[_i].why);
    ck_assert(!bytes_equal(BYTES_OF(digests[0]), BYTES_OF(digests[2])));
}
END_TEST

static const struct {
    const char *filter, *error;
} mistakes[] = {
    {"x", "position 2: expected a comparison"},
    {"x = 1 x", "position 7: expected AND, OR or the end, but found x"},
    {"(x = 1", "position 7: expected ), but the filter ends"},
    {"s = 'é", "position 5: this ' is never closed"},
    {"x => 1", "position 3: expected a comparison, but found =>"},
    {"x = 1;", "position 6: unexpected character ;"},
    {"x IN ()", "position 7: expected a column or a value"},
    {"x IS 1", "position 6: expected NULL"},
    {"x NOT 1", "position 7: expected IN, BETWEEN or LIKE"},
    {"x = 1x", "position 5: 1x does not fit the type int8"},
    {"s = 1", "position 5: 1 does not fit the type string"},
    {"s = \"UA\"", "position 5: unknown column \"UA\""},
    {"s = DATE '2020-01-01'", "does not fit the type string"},
    {"s LIKE '%a'", "position 8: LIKE takes only a prefix"},
    {"s LIKE 'a_'", "position 8: LIKE takes only a prefix"},
    {"x LIKE '1%'", "only a string has a prefix"},
    {"lower(s) = 'a'", "position 1: a filter cannot call lower()"},
    {"x.y IS NULL", "position 3: \"x\" is no struct"},
    {"\"x.y\" = 1", "takes only IS [NOT] NULL"},
    {"x = s", "position 5: these columns' types cannot be compared"},
    {"x IN (1, x)", "position 10: a column can be compared only"},
};

static bool binds(const struct column *columns, const char *text, struct error *err)
{
    struct predicate predicate;
    struct filter filter;

    return filter_parse(arena, columns, text, DIALECT_QUERY, &filter, err) &&
           predicate_bind(arena, &filter, &(struct bindings){0}, &predicate, err);
}

START_TEST(names_a_mistake_and_its_position)
{
    struct error err;

    ck_assert_msg(!binds(schema(), mistakes[_i].filter, &err), "%s", mistakes[_i].filter);
    ck_assert_int_eq(err.code, ERR_INVALID_FILTER);
    ck_assert_msg(strstr(err.detail, mistakes[_i].error), "%s: %s", mistakes[_i].filter,
                  err.detail);
}
END_TEST

static const char *const endless[] = {"(", "NOT ", "x = 1 OR ", ",,,,,,,,"};

START_TEST(bounds_depth_and_size)
{
    struct buf text = {.arena = arena};
    struct error err;

    for (int i = 0; i < 100000; i++)
        buf_text(&text, endless[_i]);
    ck_assert(!binds(schema(), buf_string(&text), &err));
    ck_assert_msg(strstr(err.detail, "at most"), "%s", err.detail);
}
END_TEST

START_TEST(takes_or_refuses_any_run_of_tokens)
{
    static const char *const tokens[] = {
        "x",    "s",    "ok",  "\"in\"", ".",  "a",  "(",  ")",    ",",    "=",       "<",  "1",
        "'a%'", "NULL", "NOT", "AND",    "OR", "IN", "IS", "LIKE", "TRUE", "BETWEEN", "X'", "#1"};
    const struct column *columns = schema();
    int taken = 0;

    for (int round = 0; round < 20000; round++) {
        struct buf text = {.arena = arena};
        struct error err = {.code = ERR_INVALID_FILTER};

        for (uint64_t count = 1 + random_below(5); count; count--)
            buf_printf(&text, "%s ", tokens[random_below(COUNT_OF(tokens))]);
        taken += binds(columns, buf_string(&text), &err);
        if (err.code != ERR_INVALID_FILTER)
            ck_abort_msg("%s: %s", buf_string(&text), err.detail);
    }
    ck_assert_int_gt(taken, 100);
}
END_TEST

START_TEST(stores_a_policy_by_column_id)
{
    const struct column *renamed =
        schema_of("[{'name':'or','type':'int8'}, {'name':'t u','type':'string'}]");
    const char *stored, *shown;
    struct error err;

    ck_assert(filter_translate(arena, schema(), "NOT\"x\"IN(1) OR  S = attr('s #1')",
                               DIALECT_POLICY, &stored, &err));
    ck_assert_str_eq(stored, "NOT #1 IN(1) OR  #2 = attr('s #1')");
    ck_assert(filter_translate(arena, renamed, stored, DIALECT_STORED, &shown, &err));
    ck_assert_str_eq(shown, "NOT \"or\" IN(1) OR  \"t u\" = attr('s #1')");
}
END_TEST

void add_filter_tests(TCase *tcase)
{
    ADD_TABLE_TEST(tcase, means_the_same, synonyms);
    ADD_TABLE_TEST(tcase, names_a_mistake_and_its_position, mistakes);
    ADD_TABLE_TEST(tcase, bounds_depth_and_size, endless);
    tcase_add_test(tcase, takes_or_refuses_any_run_of_tokens);
    tcase_add_test(tcase, stores_a_policy_by_column_id);
}
