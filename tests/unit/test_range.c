#include "http/range.h"
#include "suites.h"

/* Of a file of 100 bytes. */
static const struct {
    const char *why, *header;
    enum range_answer answer;
    int64_t offset, size;
} cases[] = {
    {"no header", NULL, RANGE_WHOLE, 0, 100},
    {"both ends count", "bytes=0-0", RANGE_PART, 0, 1},
    {"to the end", "bytes=99-", RANGE_PART, 99, 1},
    {"past the end", "bytes=90-99999999999999999999", RANGE_PART, 90, 10},
    {"the last bytes", "bytes=-8", RANGE_PART, 92, 8},
    {"more last bytes than there are", "bytes=-500", RANGE_PART, 0, 100},
    {"none of the last bytes", "bytes=-0", RANGE_UNSATISFIABLE, 0, 100},
    {"from the end", "bytes=100-", RANGE_UNSATISFIABLE, 0, 100},
    {"backwards", "bytes=9-1", RANGE_WHOLE, 0, 100},
    {"several", "bytes=0-1,5-6", RANGE_WHOLE, 0, 100},
    {"no numbers", "bytes=-", RANGE_WHOLE, 0, 100},
    {"nothing", "bytes=", RANGE_WHOLE, 0, 100},
    {"another unit", "rows=0-1", RANGE_WHOLE, 0, 100},
};

START_TEST(reads_a_range_header)
{
    int64_t offset, size;
    enum range_answer answer = http_range(cases[_i].header, 100, &offset, &size);

    ck_assert_msg(answer == cases[_i].answer && offset == cases[_i].offset &&
                      size == cases[_i].size,
                  "%s", cases[_i].why);
}
END_TEST

void add_range_tests(TCase *tcase)
{
    ADD_TABLE_TEST(tcase, reads_a_range_header, cases);
}
