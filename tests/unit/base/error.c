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

static void assert_parts(const char *cause, const char *remedy)
{
    const struct error *error = error_last();
    assert_int_equal(error->cause_length, strlen(cause));
    assert_memory_equal(error->message, cause, strlen(cause));
    assert_string_equal(error->remedy_start ? error->message + error->remedy_start : "", remedy);
}

TEST(only_the_format_starts_a_remedy)
{
    error_set(ERROR_USAGE, 0, "cannot read %s", "a; b");
    assert_parts("cannot read a; b", "");
    error_set(ERROR_USAGE, 0, "cannot read %s; try %s; or not", "a; b", "c");
    assert_parts("cannot read a; b", "try c; or not");
    error_set(ERROR_MISSING, 0, "outer: %s", error_last()->message);
    assert_parts("outer: cannot read a; b", "try c; or not");
    error_set(ERROR_USAGE, 0, "an unrelated failure, which is longer than the one before it");
    assert_int_equal(error_last()->remedy_start, 0);
}

TEST(a_long_message_keeps_its_remedy)
{
    error_set(ERROR_USAGE, 0, "start%9000send; do this", "");
    assert_string_equal(error_last()->message + error_last()->remedy_start, "do this");
    assert_string_equal(error_last()->message + error_last()->cause_length, "; do this");
    error_set(ERROR_USAGE, 0, "start; do%9000sthis", "");
    assert_int_equal(error_last()->cause_length, strlen("start"));
}

TEST(a_saved_failure_is_restored_whole)
{
    error_set(ERROR_CORRUPT, 0x10, "cause; remedy");
    struct error saved = *error_last();
    error_set(ERROR_USAGE, 0, "another");
    assert_false(fail_again(&saved));
    assert_int_equal(error_last()->code, ERROR_CORRUPT);
    assert_int_equal(error_last()->address, 0x10);
    assert_parts("cause", "remedy");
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
        cmocka_unit_test(only_the_format_starts_a_remedy),
        cmocka_unit_test(a_long_message_keeps_its_remedy),
        cmocka_unit_test(a_saved_failure_is_restored_whole),
        cmocka_unit_test(each_thread_has_its_own_failure),
        cmocka_unit_test(a_shortage_in_any_thread_is_remembered),
        cmocka_unit_test(progress_can_cancel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
