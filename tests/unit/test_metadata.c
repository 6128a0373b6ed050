/* The statements, against a real PostgreSQL. */
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "db/cluster.h"
#include "db/query.h"
#include "metadata/constants.h"
#include "suites.h"

struct sample {
    int32_t id;
    const char *name;
    int64_t seen_at;
    struct bytes payload;
};

static const struct db_column sample_columns[] = {
    COLUMN(struct sample, id, INTEGER),
    COLUMN(struct sample, name, TEXT),
    OPTIONAL_COLUMN(struct sample, seen_at, TIME),
    OPTIONAL_COLUMN(struct sample, payload, BYTES),
    END_OF_COLUMNS,
};

QUERY(read_sample, struct sample, sample_columns, "SELECT * FROM sample, more_columns");
QUERY(echo_samples, struct sample, sample_columns, "SELECT * FROM unnest($samples::sample[])");
STATEMENT(send_samples, "SELECT $samples::sample[]");
VALUE_QUERY(subtract, INTEGER, "SELECT $from::integer - $less::integer");

/* In another order than the record's. */
#define SOUND_SAMPLE "NULL::bytea AS payload, 'a' AS name, NULL::timestamptz AS seen_at, 7 AS id"

static struct arena *cluster;
static char directory[] = "/tmp/tarn-unit-XXXXXX";
static const char *uri;
static struct db db;
static struct error err;

static void start_cluster(void)
{
    cluster = arena_new();
    ck_assert_ptr_nonnull(mkdtemp(directory));
    ck_assert_msg(cluster_start(cluster, directory, &uri, &err), "%s", err.detail);

    struct db first = {db_pool_new(cluster, uri)};
    ck_assert_msg(db_upgrade(&first, sql_constants, &err), "%s", err.detail);
    db_release(&first);
}

static void stop_cluster(void)
{
    arena_free(cluster);
    directory_remove(directory);
}

static void release(void *session)
{
    db_release(session);
}

/* Opens a session in which read_sample gives these columns. */
static void open_with(const char *sample, const char *more)
{
    db = (struct db){db_pool_new(arena, uri)};
    arena_defer(arena, release, &db);
    ck_assert_msg(db_script(&db,
                            arena_printf(arena,
                                         "CREATE TEMPORARY VIEW sample AS SELECT %s;"
                                         "CREATE TEMPORARY VIEW more_columns AS SELECT %s",
                                         sample, more),
                            &err),
                  "%s", err.detail);
}

static void assert_refused(bool ok, const char *cause)
{
    ck_assert_msg(!ok, "it should fail with: %s", cause);
    ck_assert_int_eq(err.code, ERR_INTERNAL);
    ck_assert_msg(strstr(err.detail, cause), "\"%s\" lacks \"%s\"", err.detail, cause);
}

START_TEST(every_statement_fits_the_database)
{
    size_t count;

    open_with(SOUND_SAMPLE, "");
    ck_assert_msg(db_prepare_all(&db, &count, &err), "%s", err.detail);
    ck_assert_uint_gt(count, 100);
}
END_TEST

START_TEST(a_column_that_has_gone_is_noticed)
{
    size_t count;

    open_with(SOUND_SAMPLE, "");
    ck_assert(db_script(&db, "BEGIN; ALTER TABLE tags RENAME created_at TO made_at", &err));
    assert_refused(db_prepare_all(&db, &count, &err), "the statement list_tags");
}
END_TEST

START_TEST(columns_are_read_by_name)
{
    struct sample sample = {.seen_at = 1};

    open_with(SOUND_SAMPLE, "");
    ck_assert_msg(DB_ONE(&db, read_sample, NO_ARGS, arena, &sample, &err), "%s", err.detail);
    ck_assert_int_eq(sample.id, 7);
    ck_assert_str_eq(sample.name, "a");
    ck_assert_int_eq(sample.seen_at, 0);
    ck_assert_ptr_null(sample.payload.data);
}
END_TEST

#define OPTIONAL ", now() AS seen_at, ''::bytea AS payload"

static const struct {
    const char *sample, *more, *cause;
} misfits[] = {
    {"7 AS id" OPTIONAL, "", "it lacks the column \"name\""},
    {SOUND_SAMPLE, "1 AS extra", "its record has no column \"extra\""},
    {"7 AS id, 'a' AS nmae" OPTIONAL, "", "it lacks the column \"name\""},
    {SOUND_SAMPLE, "8 AS id", "it gives \"id\" twice"},
    {"7::bigint AS id, 'a' AS name" OPTIONAL, "", "it gives \"id\" as another type"},
    {"7 AS id, NULL::text AS name" OPTIONAL, "", "the column \"name\": it is NULL"},
};

START_TEST(a_row_that_does_not_fit_its_record_is_refused)
{
    struct sample sample;

    open_with(misfits[_i].sample, misfits[_i].more);
    assert_refused(DB_ONE(&db, read_sample, NO_ARGS, arena, &sample, &err), misfits[_i].cause);
}
END_TEST

START_TEST(arguments_are_bound_by_name)
{
    const struct db_arg less = arg_integer("less", 3);
    int32_t difference;

    open_with(SOUND_SAMPLE, "");
    ck_assert(DB_ONE(&db, subtract, ARGS(less, arg_integer("from", -10)), NULL, &difference, &err));
    ck_assert_int_eq(difference, -13);
    assert_refused(DB_ONE(&db, subtract, ARGS(less), NULL, &difference, &err),
                   "$from is not given");
    assert_refused(
        DB_ONE(&db, subtract, ARGS(less, arg_text("from", "10")), NULL, &difference, &err),
        "\"from\" is given as another type");
    assert_refused(DB_ONE(&db, subtract, ARGS(less, arg_integer("from", INT64_C(1) << 31)), NULL,
                          &difference, &err),
                   "too large");
}
END_TEST

START_TEST(records_come_back_as_they_were_sent)
{
    const struct sample sent[] = {{INT32_MIN, "it's \"$1\"", -1, {(const uint8_t *)"\0x", 2}},
                                  {0, "", 0, {(const uint8_t *)"", 0}},
                                  {1, "none", 1, {0}}};
    struct sample *got;
    size_t count;

    open_with(SOUND_SAMPLE, "");
    ck_assert_msg(DB_ALL(&db, echo_samples,
                         ARGS(ARG_RECORDS("samples", sample_columns, sent, COUNT_OF(sent))), arena,
                         &got, &count, &err),
                  "%s", err.detail);
    ck_assert_uint_eq(count, COUNT_OF(sent));
    for (size_t i = 0; i < COUNT_OF(sent); i++) {
        ck_assert_int_eq(got[i].id, sent[i].id);
        ck_assert_str_eq(got[i].name, sent[i].name);
        ck_assert_int_eq(got[i].seen_at, sent[i].seen_at);
        ck_assert(bytes_equal(got[i].payload, sent[i].payload));
        ck_assert_int_eq(!got[i].payload.data, !sent[i].payload.data);
    }
}
END_TEST

START_TEST(a_record_must_have_every_field_of_its_type)
{
    const struct sample sent = {1, "a"};

    open_with("7 AS id, 'a' AS nickname" OPTIONAL ", 'b' AS name", "");
    assert_refused(
        db_run(&db, &send_samples, ARGS(ARG_RECORDS("samples", sample_columns, &sent, 1)), &err),
        "$samples lacks the field \"nickname\"");
}
END_TEST

void add_metadata_tests(TCase *tcase)
{
    tcase_add_unchecked_fixture(tcase, start_cluster, stop_cluster);
    tcase_add_test(tcase, every_statement_fits_the_database);
    tcase_add_test(tcase, a_column_that_has_gone_is_noticed);
    tcase_add_test(tcase, columns_are_read_by_name);
    tcase_add_loop_test(tcase, a_row_that_does_not_fit_its_record_is_refused, 0, COUNT_OF(misfits));
    tcase_add_test(tcase, arguments_are_bound_by_name);
    tcase_add_test(tcase, records_come_back_as_they_were_sent);
    tcase_add_test(tcase, a_record_must_have_every_field_of_its_type);
}
