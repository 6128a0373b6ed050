#include "stats/stats.h"
#include "stats/verdict.h"
#include "stats/zone_map_form.h"
#include "suites.h"

enum { BOUNDED = STATS_VALUES | STATS_BOUNDED };

static struct bytes pack(const struct column *column, unsigned flags, struct value min,
                         struct value max)
{
    struct buf packed = {.arena = arena};

    stats_add(&packed, column, (struct column_stats){flags, min, max});
    return buf_bytes(&packed);
}

/* Of a file whose x is from 1 to 9. */
static const struct {
    const char *why, *filter;
    unsigned flags;
    bool kept, proved;
} cases[] = {
    {"the bounds are inclusive", "x = 9", BOUNDED, true, false},
    {"just past the maximum", "x > 9", BOUNDED, false, false},
    {"the file has no nulls", "x IS NULL", BOUNDED, false, false},
    {"just the bounds", "x BETWEEN 1 AND 9", BOUNDED, true, true},
    {"a hole within them", "x <> 5", BOUNDED, true, false},
    {"a null matches no comparison", "x <> 0", BOUNDED | STATS_NULLS, true, false},
    {"unless it is asked for", "x <> 0 OR x IS NULL", BOUNDED | STATS_NULLS, true, true},
    {"NaN is above the maximum", "x > 9", BOUNDED | STATS_NANS, true, false},
    {"so it is below nothing", "x < 10", BOUNDED | STATS_NANS, true, false},
    {"only nulls", "x <> 0", STATS_NULLS, false, false},
    {"no bounds", "x = 100", STATS_VALUES, true, false},
    {"a column without statistics", "y IS NULL", BOUNDED, true, false},
    {"two columns", "x < y", BOUNDED, true, false},
    {"one side of an OR is enough", "x > 0 OR y = 1", BOUNDED, true, true},
    {"one side of an AND rules out", "x < 0 AND y = 1", BOUNDED, false, false},
};

START_TEST(judges_a_file_by_its_bounds)
{
    const struct column *schema =
        schema_of("[{'name':'x','type':'double'}, {'name':'y','type':'double'}]");
    struct bytes packed =
        pack(schema->children, cases[_i].flags, value_of_double(1), value_of_double(9));
    struct predicate predicate = predicate_of(schema, cases[_i].filter);

    ck_assert_msg(stats_may_match(arena, &predicate, packed) == cases[_i].kept &&
                      stats_prove(arena, &predicate, packed) == cases[_i].proved,
                  "%s", cases[_i].why);
}
END_TEST

/* The stored form, which every later release must read. */
START_TEST(packs_as_documented)
{
    const struct column *schema =
        schema_of("[{'name':'x','type':'int8'}, {'name':'s','type':'string'}]");
    struct buf packed = {.arena = arena}, hex = {.arena = arena};

    stats_add(&packed, &schema->children[0],
              (struct column_stats){BOUNDED, {.ordinal = -2}, {.ordinal = 127}});
    stats_add(&packed, &schema->children[1],
              (struct column_stats){BOUNDED | STATS_NULLS, {0}, {.bytes = bytes_of_text("ab")}});
    buf_hex(&hex, buf_bytes(&packed));
    ck_assert_str_eq(buf_string(&hex), "010a038101021b00026162");
}
END_TEST

/* Each type's random values are alike in their first 8 bytes, or far apart, or both. */
static const struct {
    const char *type;
    bool has_exact_keys;
} key_types[] = {{"int64", true}, {"decimal(38,0)", false}, {"binary", false}};

static struct value random_value(struct type type)
{
    struct buf bytes = {.arena = arena};
    int128 near = (int128)random_below(400) - 200;

    if (type.kind == TYPE_INT64)
        return (struct value){.ordinal = near + ((int128)random_below(3) - 1) * (INT64_MAX - 200)};
    if (type.kind == TYPE_DECIMAL)
        return (struct value){.ordinal = near * power_of_ten((int)random_below(36))};
    buf_text(&bytes, "shared");
    for (uint64_t count = random_below(12); count; count--)
        buf_byte(&bytes, (uint8_t)(random_below(2) * 0xff));
    return (struct value){.bytes = buf_bytes(&bytes)};
}

static struct range random_range(struct type type)
{
    struct value a = random_value(type), b = random_below(4) ? a : random_value(type);

    return value_compare(a, b) < 0 ? (struct range){a, b} : (struct range){b, a};
}

static struct predicate random_test(const struct column *column)
{
    struct predicate test = {PREDICATE_WITHIN, .column = column, .nulls = random_below(8) == 0};

    for (uint64_t count = random_below(2) ? 1 : random_below(20); count; count--) {
        struct range range = random_range(column->type);

        range.end = type_is_bytes(column->type) ? value_after(arena, range.end.bytes)
                                                : (struct value){.ordinal = range.end.ordinal + 1};
        range_set_add(arena, &test.values, range);
    }
    range_set_normalize(&test.values, column->type);
    if (random_below(8) == 0)
        test.values = range_set_complement(arena, test.values);
    return test;
}

START_TEST(a_stored_zone_map_keeps_whatever_its_files_would)
{
    static const unsigned flags[] = {
        BOUNDED,     BOUNDED,     BOUNDED, BOUNDED | STATS_NULLS, BOUNDED | STATS_MAX_IS_PREFIX,
        STATS_NULLS, STATS_VALUES};
    const struct column *column =
        schema_of(arena_printf(arena, "[{'name':'x','type':'%s'}]", key_types[_i].type))->children;
    size_t lost = 0, needless = 0, excluded = 0;

    for (int round = 0; round < 300; round++) {
        size_t count = round > 1 ? 1 + random_below(130) : GROUP_FILES;
        struct bytes *packed = ARENA_ARRAY(arena, struct bytes, count);

        for (size_t i = 0; i < count; i++) {
            struct range range = random_range(column->type);

            packed[i] = pack(column, flags[random_below(round % 2 ? COUNT_OF(flags) : 3)],
                             range.start, range.end);
        }

        struct predicate test = random_test(column);
        struct bytes stored = zone_map_write(arena, zone_map_build(arena, column, packed, count));
        struct file_bitmap found[GROUP_SEGMENTS] = {0};
        zone_map_match(zone_map_read(arena, stored), &test, found);
        ck_assert_ptr_null(
            zone_map_read(arena, (struct bytes){stored.data, random_below(stored.size)}));
        for (size_t i = 0; i < howmany(count, SEGMENT_FILES) * SEGMENT_FILES; i++) {
            bool needed = i < count && stats_may_match(arena, &test, packed[i]);
            bool kept = found[i / SEGMENT_FILES].words[i / 64 % SEGMENT_WORDS] >> i % 64 & 1;

            lost += needed && !kept;
            needless += kept && !needed;
            excluded += !needed;
        }
    }
    ck_assert_uint_eq(lost, 0);
    ck_assert_uint_le(needless, key_types[_i].has_exact_keys ? excluded / 100 : excluded / 2);
}
END_TEST

void add_stats_tests(TCase *tcase)
{
    ADD_TABLE_TEST(tcase, judges_a_file_by_its_bounds, cases);
    tcase_add_test(tcase, packs_as_documented);
    ADD_TABLE_TEST(tcase, a_stored_zone_map_keeps_whatever_its_files_would, key_types);
}
