#include "../unit.h"

#include "base/progress.h"

#include <pthread.h>
#include <string.h>

TEST(a_failure_can_wrap_the_one_before)
{
    assert_false(fail_at(ERROR_MISSING, 0x10, "inner"));
    assert_int_equal(error_last()->address, 0x10);
    assert_true(error_is_damage());
    assert_false(fail(ERROR_USAGE, "outer: %s", error_last()->message));
    assert_string_equal(error_last()->message, "outer: inner");
    assert_int_equal(error_last()->address, 0);
    assert_false(error_is_damage());
}

TEST(a_long_message_loses_its_middle)
{
    error_set(ERROR_USAGE, 0, "start%9000send", "");
    assert_memory_equal(error_last()->message, "start ", strlen("start "));
    assert_string_equal(strrchr(error_last()->message, ' '), " end");
    assert_in_range(strlen(error_last()->message), 1000, sizeof error_last()->message - 1);
}

static void *fail_elsewhere(void *unused)
{
    error_set(ERROR_SYSTEM, 0, "theirs");
    return unused;
}

TEST(each_thread_has_its_own_failure)
{
    error_set(ERROR_USAGE, 0, "ours");
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, fail_elsewhere, NULL), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_string_equal(error_last()->message, "ours");
}

static void *run_short(void *unused)
{
    (void)fail_no_memory();
    return unused;
}

TEST(a_shortage_in_any_thread_is_remembered)
{
    error_watch_memory();
    assert_true(error_check_memory());
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, run_short, NULL), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_false(error_check_memory());
    assert_int_equal(error_last()->code, ERROR_NO_MEMORY);
    error_watch_memory();
    assert_true(error_check_memory());
}

static bool until_half_done(void *context, const char *stage, uint64_t done, uint64_t total)
{
    *(const char **)context = stage;
    return done < total / 2;
}

TEST(progress_can_cancel)
{
    const char *stage = NULL;
    struct progress progress = {.report = until_half_done, .context = &stage};
    assert_true(progress_report(NULL, "nobody listens", 9, 10));
    assert_true(progress_report(&progress, "reading", 1, 10));
    assert_string_equal(stage, "reading");
    assert_false(progress_report(&progress, "reading", 9, 10));
    assert_int_equal(error_last()->code, ERROR_CANCELLED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failure_can_wrap_the_one_before),
        cmocka_unit_test(a_long_message_loses_its_middle),
        cmocka_unit_test(each_thread_has_its_own_failure),
        cmocka_unit_test(a_shortage_in_any_thread_is_remembered),
        cmocka_unit_test(progress_can_cancel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
