#include "capture.h"

#include <jansson.h>

static void add_numbers(struct report *report, int count)
{
    report_begin_table(report, "numbers", NULL);
    for (int i = 0; i < count; i++) {
        if (report_begin_row(report)) {
            report_integer(report, "n", i);
            report_end(report);
        }
    }
    report_end(report);
}

TEST(every_kind_of_value)
{
    SCOPED_REPORT(.json = true);
    report_sentence(report, STYLE_PLAIN, "text only");
    report_begin_record(report, "r", true);
    report_address(report, "a", 0xabc);
    report_address(report, "b", 0);
    report_bytes(report, "c", 2048);
    report_string(report, "_c", "text only");
    report_end(report);
    report_begin_list(report, "l");
    report_integer(report, NULL, INT64_MIN);
    report_boolean(report, NULL, false);
    report_string(report, NULL, NULL);
    report_format(report, NULL, "%d", 1);
    assert_string_equal(capture_finish(&capture),
                        "{\"schema\":1,\"r\":{\"a\":\"0xabc\",\"b\":null,\"c\":2048},"
                        "\"l\":[-9223372036854775808,false,null,\"1\"],\"complete\":true}\n");
}

TEST(strings_keep_their_characters)
{
    SCOPED_REPORT(.json = true);
    static const char given[] = "\"\\\0\033\177\xc2\x9b日😀\xff\xed\xa0\x80";
    static const char meant[] = "\"\\\0\033\177\xc2\x9b日😀\\xff\\ud800";
    report_text(report, "k\n", &(struct text){.bytes = (char *)given, .length = sizeof given - 1});
    json_t *answer = json_loads(capture_finish(&capture), JSON_ALLOW_NUL, NULL);
    const json_t *string = json_object_get(answer, "k\n");
    assert_int_equal(json_string_length(string), sizeof meant - 1);
    assert_memory_equal(json_string_value(string), meant, sizeof meant);
    json_decref(answer);
}

TEST(any_two_bytes_give_valid_printable_json)
{
    SCOPED_REPORT(.json = true);
    report_begin_list(report, "all");
    for (unsigned pair = 0; pair <= 0xffff; pair++) {
        char bytes[] = {(char)(pair >> 8), (char)pair};
        report_text(report, NULL, &(struct text){.bytes = bytes, .length = sizeof bytes});
    }
    const char *written = capture_finish(&capture);
    for (const char *next = written; next[1]; next++)
        assert_in_range(*next, ' ', '~');
    json_t *answer = json_loads(written, JSON_ALLOW_NUL, NULL);
    assert_int_equal(json_array_size(json_object_get(answer, "all")), 0x10000);
    json_decref(answer);
}

TEST(a_limit_counts_what_it_leaves_out)
{
    SCOPED_REPORT(.json = true, .row_limit = 1);
    add_numbers(report, 4);
    assert_string_equal(
        capture_finish(&capture),
        "{\"schema\":1,\"numbers\":[{\"n\":0}],\"numbers_omitted\":3,\"complete\":true}\n");
}

TEST(each_reason_is_given_once)
{
    SCOPED_REPORT(.json = true);
    for (int i = 0; i < 4; i++)
        report_incomplete(report, "page %d", i % 2);
    assert_string_equal(capture_finish(&capture),
                        "{\"schema\":1,\"complete\":false,\"reasons\":[\"page 0\",\"page 1\"]}\n");
    assert_true(capture.outcome.incomplete);
}

TEST(a_short_answer_is_held_back_and_a_long_one_streams)
{
    SCOPED_REPORT(.json = true);
    add_numbers(report, 100);
    assert_int_equal(capture.written.length, 0);
    add_numbers(report, 20000);
    assert_true(capture.written.length > 0);
}

TEST(nothing_is_written_while_it_must_wait)
{
    SCOPED_REPORT(.json = true);
    capture.waiting = true;
    add_numbers(report, 20000);
    capture.waiting = false;
    assert_non_null(strstr(capture_finish(&capture), "{\"n\":19999}]"));
}

TEST(a_failed_write_ends_the_report)
{
    SCOPED_REPORT(.json = true);
    capture.broken = true;
    add_numbers(report, 20000);
    assert_false(report_is_open(report));
    error_set(ERROR_USAGE, 0, "something later");
    assert_false(report_finish(report, &capture.outcome));
    assert_string_equal(error_last()->message, "the disk is full");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_value),
        cmocka_unit_test(strings_keep_their_characters),
        cmocka_unit_test(any_two_bytes_give_valid_printable_json),
        cmocka_unit_test(a_limit_counts_what_it_leaves_out),
        cmocka_unit_test(each_reason_is_given_once),
        cmocka_unit_test(a_short_answer_is_held_back_and_a_long_one_streams),
        cmocka_unit_test(nothing_is_written_while_it_must_wait),
        cmocka_unit_test(a_failed_write_ends_the_report),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
