#include <semaphore.h>
#include <string.h>

#include "base/cache.h"
#include "base/json.h"
#include "base/tasks.h"
#include "suites.h"

static const struct {
    const char *why, *text, *json;
} strings[] = {
    {"quotes and backslashes", "a\"b\\", "\"a\\\"b\\\\\""},
    {"an escape for a terminal", "\x1b[2J\n", "\"\\u001b[2J\\u000a\""},
    {"the one-character form of that escape", "\xc2\x9b", "\"\\u009b\""},
    {"a character cut in half", "é\xe2\x82", "\"é\\ufffd\\ufffd\""},
};

START_TEST(writes_any_bytes_as_safe_json)
{
    struct buf out = {.arena = arena};

    buf_json_string(&out, strings[_i].text);
    ck_assert_msg(strcmp(buf_string(&out), strings[_i].json) == 0, "%s: %s", strings[_i].why,
                  buf_string(&out));
}
END_TEST

static const struct {
    const char *why, *json;
    bool exact;
} numbers[] = {
    {"the shortest spelling of a double", "[0.1, 1.7976931348623157e308, 5e-324]", true},
    {"zeros that add nothing", "[0.50000000000000000000000, 100000000000000000000.0]", true},
    {"digits within a string", "[\"\\\"0.12345678901234567890123\"]", true},
    {"the largest integer", "9223372036854775807", true},
    {"one more", "9223372036854775808", false},
    {"an odd number above 2^53", "9007199254740993.0", false},
    {"too many places", "{\"a\": \"\\\\\", \"b\": -0.12345678901234567890}", false},
    {"too small to be told from zero", "1e-999", false},
};

START_TEST(refuses_a_number_that_would_lose_digits)
{
    struct error err;
    json_t *json;

    ck_assert_msg(json_parse(arena, bytes_of_text(numbers[_i].json), &json, &err) ==
                      numbers[_i].exact,
                  "%s", numbers[_i].why);
}
END_TEST

START_TEST(folds_case_and_composition)
{
    ck_assert_str_eq(text_fold(arena, "Dep_Delay"), "dep_delay");
    ck_assert_str_eq(text_fold(arena, "STRAẞE"), text_fold(arena, "strasse"));
    ck_assert_str_eq(text_fold(arena, "CAFE\xcc\x81"), "café");
}
END_TEST

START_TEST(opens_a_token_only_under_its_key_and_scope)
{
    const struct seal_keys key = {{{{1}}}, 1}, other_key = {{{{2}}}, 1};
    const struct seal_scope scope = {SEAL_FILE, 1, 2};
    const struct seal_scope others[] = {{SEAL_UPLOAD, 1, 2}, {SEAL_FILE, 2, 2}, {SEAL_FILE, 1, 1}};
    struct bytes content = {(const uint8_t *)"\xff\xfe\0abc", (size_t)_i}, opened;
    struct buf token = {.arena = arena};

    seal(&key, scope, content, &token);
    ck_assert(unseal(arena, &key, scope, buf_string(&token), &opened) &&
              bytes_equal(opened, content));
    ck_assert(!unseal(arena, &other_key, scope, buf_string(&token), &opened));
    for (size_t i = 0; i < COUNT_OF(others); i++)
        ck_assert(!unseal(arena, &key, others[i], buf_string(&token), &opened));

    /* The last character has bits to spare, which must not give a second spelling. */
    uint8_t *last = &token.data[token.size - 1], right = *last;
    for (*last = 1; *last; ++*last)
        ck_assert(unseal(arena, &key, scope, buf_string(&token), &opened) == (*last == right));
}
END_TEST

static void count_call(void *calls)
{
    ++*(int *)calls;
}

static void put_block(struct cache *cache, const char *key, int *frees, struct arena *holder)
{
    struct arena *home = arena_new();

    arena_defer(home, count_call, frees);
    cache_put(cache, bytes_of_text(key), arena_alloc(home, 100 * KIB), home, holder);
}

START_TEST(evicts_the_oldest_but_frees_nothing_that_is_held)
{
    struct arena *owner = arena_new(), *holder = arena_new();
    struct cache *cache = cache_new(owner, 250 * KIB);
    int frees = 0;

    put_block(cache, "a", &frees, holder);
    put_block(cache, "b", &frees, holder);
    ck_assert_ptr_nonnull(cache_get(cache, bytes_of_text("a"), holder));
    put_block(cache, "c", &frees, holder);
    ck_assert_ptr_null(cache_get(cache, bytes_of_text("b"), holder));
    ck_assert_ptr_nonnull(cache_get(cache, bytes_of_text("a"), holder));
    ck_assert_int_eq(frees, 0);

    arena_free(holder);
    ck_assert_int_eq(frees, 1);
    arena_free(owner);
    ck_assert_int_eq(frees, 3);
}
END_TEST

struct rounds {
    struct latch latch;
    struct task pieces[3];
    atomic_size_t finished;
    size_t started, early;
    sem_t done;
};

static void do_piece(void *argument)
{
    struct rounds *rounds = argument;

    rounds->finished++;
    latch_done(&rounds->latch);
}

static void do_rounds(void *argument)
{
    struct rounds *rounds = argument;

    while (rounds->started < 30000) {
        rounds->early += rounds->finished != rounds->started;
        for (size_t i = 0; i < COUNT_OF(rounds->pieces); i++, rounds->started++) {
            rounds->pieces[i] = (struct task){do_piece, rounds};
            latch_add(&rounds->latch, ACTIVITY_AWAITS_WORKER);
            task_pool_submit(rounds->latch.pool, &rounds->pieces[i]);
        }
        if (latch_park(&rounds->latch))
            return;
    }
    sem_post(&rounds->done);
}

START_TEST(resumes_once_and_only_after_all_the_work)
{
    struct rounds *rounds = ARENA_NEW(arena, struct rounds);

    sem_init(&rounds->done, 0, 0);
    rounds->latch = (struct latch){task_pool_new(arena, "test", 4, 0), {do_rounds, rounds}};
    task_pool_submit(rounds->latch.pool, &rounds->latch.resume);
    sem_wait(&rounds->done);
    ck_assert_uint_eq(rounds->early, 0);
    ck_assert_uint_eq(rounds->finished, 30000);
}
END_TEST

static const struct {
    const char *why;
    enum cancel_cause first, second;
    bool may_commit;
} cancels[] = {
    {"a client that left can come back", CANCEL_DISCONNECTED, CANCEL_DISCONNECTED, true},
    {"a cancel overrides a disconnect", CANCEL_DISCONNECTED, CANCEL_ASKED, false},
    {"a disconnect does not undo a cancel", CANCEL_ASKED, CANCEL_DISCONNECTED, false},
};

START_TEST(commits_with_a_key_unless_asked_to_cancel)
{
    struct activity activity = {0};
    struct error err;

    activity_cancel(&activity, cancels[_i].first);
    activity_cancel(&activity, cancels[_i].second);
    ck_assert_msg(activity_check_commit(&activity, true, &err) == cancels[_i].may_commit, "%s",
                  cancels[_i].why);
}
END_TEST

void add_base_tests(TCase *tcase)
{
    ADD_TABLE_TEST(tcase, writes_any_bytes_as_safe_json, strings);
    ADD_TABLE_TEST(tcase, refuses_a_number_that_would_lose_digits, numbers);
    tcase_add_test(tcase, folds_case_and_composition);
    tcase_add_loop_test(tcase, opens_a_token_only_under_its_key_and_scope, 1, 7);
    tcase_add_test(tcase, evicts_the_oldest_but_frees_nothing_that_is_held);
    tcase_add_test(tcase, resumes_once_and_only_after_all_the_work);
    ADD_TABLE_TEST(tcase, commits_with_a_key_unless_asked_to_cancel, cancels);
}
