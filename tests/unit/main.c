#include <stdlib.h>
#include <string.h>

#include "expr/column_json.h"
#include "expr/filter_text.h"
#include "expr/predicate_bind.h"
#include "suites.h"

struct arena *arena;
static uint64_t random_state;

static void set_up(void)
{
    arena = arena_new();
    random_state = 1;
}

static void tear_down(void)
{
    arena_free(arena);
}

uint64_t random_below(uint64_t limit)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (random_state >> 33) % limit;
}

const struct column *schema_of(const char *columns)
{
    char *text = arena_strdup(arena, columns);
    const struct column *root = NULL;
    struct error err;
    json_t *json;

    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    ck_assert_msg(json_parse(arena, bytes_of_text(text), &json, &err) &&
                      schema_from_json(arena, json, SCHEMA_FROM_USER, &root, &err),
                  "%s", err.detail);
    return root;
}

struct predicate predicate_of(const struct column *schema, const char *text)
{
    struct predicate predicate = {0};
    struct filter filter;
    struct error err;

    ck_assert_msg(filter_parse(arena, (struct filter_context){schema}, text, &filter, &err) &&
                      predicate_bind(arena, &filter, &(struct bindings){0}, &predicate, &err),
                  "%s: %s", text, err.detail);
    return predicate;
}

int main(void)
{
    static const struct {
        const char *name;
        void (*add)(TCase *);
    } files[] = {{"base", add_base_tests},
                 {"filter", add_filter_tests},
                 {"footer", add_footer_tests},
                 {"job_queue", add_job_queue_tests},
                 {"proxies", add_proxies_tests},
                 {"range", add_range_tests},
                 {"s3", add_s3_tests},
                 {"sas", add_sas_tests},
                 {"gcs", add_gcs_tests},
                 {"rows", add_rows_tests},
                 {"csv", add_csv_tests},
                 {"stats", add_stats_tests},
                 {"store", add_store_tests},
                 {"value", add_value_tests},
                 {"keys", add_keys_tests},
                 {"compaction", add_compaction_tests},
                 {"metadata", add_metadata_tests},
                 {"transform", add_transform_tests},
                 {"avro", add_avro_tests},
                 {"delete_file", add_delete_file_tests},
                 {"manifest", add_manifest_tests},
                 {"payload", add_payload_tests},
                 {"signature", add_signature_tests}};
    Suite *suite = suite_create("tarn");

    for (size_t i = 0; i < COUNT_OF(files); i++) {
        TCase *tcase = tcase_create(files[i].name);

        tcase_add_checked_fixture(tcase, set_up, tear_down);
        tcase_set_timeout(tcase, 120);
        files[i].add(tcase);
        suite_add_tcase(suite, tcase);
    }

    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);

    int failures = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
