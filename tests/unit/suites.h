/* Each file of tests gives one case for main.c to run. */
#ifndef TARN_TESTS_SUITES_H
#define TARN_TESTS_SUITES_H

#include <check.h>
#undef fail /* Check's deprecated macro has the name of ours */

#include "expr/predicate.h"

/* Fresh for each test. */
extern struct arena *arena;

/* Columns as JSON, with ' for ". */
const struct column *schema_of(const char *columns);
struct predicate predicate_of(const struct column *schema, const char *text);
/* Seeded, so a failure repeats. */
uint64_t random_below(uint64_t limit);

#define ADD_TABLE_TEST(tcase, test, table) tcase_add_loop_test(tcase, test, 0, COUNT_OF(table))

void add_avro_tests(TCase *tcase);
void add_base_tests(TCase *tcase);
void add_compaction_tests(TCase *tcase);
void add_csv_tests(TCase *tcase);
void add_delete_file_tests(TCase *tcase);
void add_filter_tests(TCase *tcase);
void add_footer_tests(TCase *tcase);
void add_gcs_tests(TCase *tcase);
void add_job_queue_tests(TCase *tcase);
void add_keys_tests(TCase *tcase);
void add_manifest_tests(TCase *tcase);
void add_metadata_tests(TCase *tcase);
void add_payload_tests(TCase *tcase);
void add_proxies_tests(TCase *tcase);
void add_range_tests(TCase *tcase);
void add_rows_tests(TCase *tcase);
void add_s3_tests(TCase *tcase);
void add_sas_tests(TCase *tcase);
void add_signature_tests(TCase *tcase);
void add_stats_tests(TCase *tcase);
void add_store_tests(TCase *tcase);
void add_transform_tests(TCase *tcase);
void add_value_tests(TCase *tcase);

#endif
