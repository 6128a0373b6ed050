#include "suites.h"

#include "base/clock.h"
#include "rows/job_queue.h"

enum { SMALL = 1000, LARGE = 100 << 20, KIND_LIMIT = 2, TENANTS = 200 };

static struct job *add(struct job_queue *queue, int32_t principal, bool is_for_write, int64_t bytes)
{
    struct job *job = ARENA_NEW(arena, struct job);

    *job = (struct job){.is_for_write = is_for_write, .bytes = bytes, .principal = principal};
    job_queue_add(queue, job);
    return job;
}

/* Takes every job that has not started, so that the queue frees its lanes. */
static void drain(struct job_queue *queue)
{
    for (struct job *job; (job = job_queue_take(queue, 0));)
        job_queue_finish(queue, job, 0, 0);
}

static const struct {
    const char *why;
    bool crowd_writes;
    int64_t crowd_bytes;
    bool writes;
    int64_t bytes;
    bool starts;
} newcomers[] = {
    {"a write waits for no read", false, SMALL, true, SMALL, true},
    {"nor a read for a write", true, SMALL, false, SMALL, true},
    {"a small write waits for no large read", false, LARGE, true, SMALL, true},
    {"a small read waits for no large one", false, LARGE, false, SMALL, true},
    {"a small write waits for no large one", true, LARGE, true, SMALL, true},
    {"a large write waits for no large read", false, LARGE, true, LARGE, true},
    {"one kind never has the last worker", false, SMALL, false, SMALL, false},
};

START_TEST(keeps_a_worker_for_another_kind_of_job)
{
    struct job_queue *queue = job_queue_new(arena, KIND_LIMIT);

    for (int32_t tenant = 1; tenant <= TENANTS; tenant++)
        add(queue, tenant, newcomers[_i].crowd_writes, newcomers[_i].crowd_bytes);

    struct job *running[] = {job_queue_take(queue, 0), job_queue_take(queue, 0)};
    ck_assert_ptr_null(job_queue_take(queue, 0));

    struct job *newcomer = add(queue, 0, newcomers[_i].writes, newcomers[_i].bytes);
    ck_assert_msg((job_queue_take(queue, 0) == newcomer) == newcomers[_i].starts, "%s",
                  newcomers[_i].why);
    job_queue_finish(queue, running[0], 0, 0);
    job_queue_finish(queue, running[1], 0, 0);
    drain(queue);
}
END_TEST

START_TEST(serves_first_whoever_has_had_least_lately)
{
    struct job_queue *queue = job_queue_new(arena, 1);
    int64_t now = 0;

    for (int32_t i = 0; i < 4 * TENANTS; i++)
        add(queue, 1 + i / 4, false, SMALL);
    for (int32_t tenant = 1; tenant <= TENANTS; tenant++) {
        struct job *job = job_queue_take(queue, now);

        ck_assert_int_eq(job->principal, tenant);
        now += 20 * MILLISECOND;
        job_queue_finish(queue, job, 20 * MILLISECOND, now);
    }

    struct job *newcomer = add(queue, 0, false, SMALL);
    ck_assert_ptr_eq(job_queue_take(queue, now), newcomer);
    job_queue_finish(queue, newcomer, SECOND, now);
    add(queue, 0, false, SMALL);

    struct job *next = job_queue_take(queue, now);
    ck_assert_int_eq(next->principal, 1);
    job_queue_finish(queue, next, 0, now);
    drain(queue);
}
END_TEST

void add_job_queue_tests(TCase *tcase)
{
    ADD_TABLE_TEST(tcase, keeps_a_worker_for_another_kind_of_job, newcomers);
    tcase_add_test(tcase, serves_first_whoever_has_had_least_lately);
}
