#include "capture.h"

static void add_order(struct report *report)
{
    static const char *const tags[] = {"new", "paid", "sent"};
    report_data(report, "name", "{id}|\033");
    report_integer(report, "id", 1042);
    report_integer(report, "zero", 0);
    report_count(report, "one", 1);
    report_count(report, "count", 12000);
    report_bytes(report, "bytes", 2048);
    report_address(report, "address", 0xabc);
    report_string(report, "file", "/src/shop.py");
    report_string(report, "_text", "a\tb\nc");
    report_null(report, "nothing");
    report_strings(report, "tags", tags, COUNT_OF(tags));
    report_begin_record(report, "owner", true);
    report_string(report, "name", "ada");
    report_end(report);
}

TEST(each_construct)
{
    static const char *const cases[][2] = {
        {"{id} {count} {bytes} {address} {owner.name}", "1042 12,000 2.0 KiB 0xabc ada\n"},
        {"{name}", "{id}|\\x1b\n"},
        {"{nothing}{absent}{owner.id}{zero?no}", ""},
        {"{id?a{zero?b|c}|d}{nothing?e|f}{owner?g}", "acfg\n"},
        {"{zero=0?a}{zero=?b}{nothing=?c}{id=104?d|e}", "ace\n"},
        {"{tags}; {tags:count}; {tags*2 <{}>|/}", "new, paid, sent; 3; <new>/<paid>/…\n"},
        {"{tags*3 {=paid?P|{}}}", "new, P, sent\n"},
        {"{owner. {name}{id}}", "ada\n"},
        {"{bytes:+} {zero:+} {id:x} a{one:s} b{zero:s}", "+2.0 KiB 0 0x412 a bs\n"},
        {"[{id:<6}][{id:>6}][{id:>2}] {file:base}", "[1042  ][  1042][1042] shop.py\n"},
        {"{_text:lines}", "a\\tb\nc\n"},
        {"> {_text:tabs}", "> a       b\\nc\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED_REPORT(.width = 0);
        add_order(report);
        report_sentence(report, STYLE_PLAIN, cases[i][0]);
        assert_string_equal(capture_finish(&capture), cases[i][1]);
    }
}

TEST(styles_nest)
{
    SCOPED_REPORT(.color = true);
    add_order(report);
    report_sentence(report, STYLE_PLAIN, "{@faint by {owner.name@name}} {id}");
    assert_string_equal(capture_finish(&capture), "\033[2mby\033[0m \033[36mada\033[0m 1042\n");
}

TEST(a_path_with_wildcards_breaks_before_dots)
{
    SCOPED_REPORT(.width = 24);
    report_path(report, "path", "shop.orders[*].owner.name");
    report_sentence(report, STYLE_PLAIN, "in {path:dots} (held)");
    assert_string_equal(capture_finish(&capture), "in shop.orders[*].owner\n   .name (held)\n");
}

TEST(empty_lines_drop_their_labels_and_paragraphs_do_not_double)
{
    static const struct labelled lines[] = {{"Id", "{id}"}, {"None", "{nothing}"}, {0}};
    SCOPED_REPORT(.width = 0);
    add_order(report);
    report_paragraph(report);
    report_labelled(report, STYLE_HEADING, 6, lines);
    report_paragraph(report);
    report_paragraph(report);
    report_indent(report, 2);
    report_sentence(report, STYLE_PLAIN, "{one}");
    report_paragraph(report);
    assert_string_equal(capture_finish(&capture), "Id    1042\n\n  1\n");
}

TEST(json_leaves_out_keys_for_templates_except_in_a_map)
{
    SCOPED_REPORT(.json = true);
    assert_true(report_wants(report, "locals"));
    assert_false(report_wants(report, "_group"));
    report_begin_list(report, "_group");
    report_string(report, NULL, "hidden");
    report_end(report);
    report_begin_map(report, "locals");
    report_begin_record(report, "_private", true);
    report_string(report, "_role", "hidden");
    report_integer(report, "n", 1);
    assert_string_equal(capture_finish(&capture),
                        "{\"schema\":1,\"locals\":{\"_private\":{\"n\":1}},\"complete\":true}\n");
}

TEST(text_wants_only_what_a_column_names_and_forgets_rows)
{
    static const struct column columns[] = {{"A", "{a?{a}|none}", 0, STYLE_PLAIN}, {0}};
    SCOPED_REPORT(.width = 0);
    report_begin_table(report, "rows", columns);
    report_row (report) {
        assert_true(report_wants(report, "a"));
        assert_false(report_wants(report, "steps"));
        report_integer(report, "a", 7);
    }
    report_row (report)
        report_null(report, "a");
    report_end(report);
    report_sentence(report, STYLE_PLAIN, "{rows:count} rows{rows* , kept}");
    assert_string_equal(capture_finish(&capture), "A\n7\nnone\n2 rows\n");
}

TEST(stopped_json_can_still_be_ended)
{
    SCOPED_REPORT(.json = true);
    report_begin_list(report, "items");
    error_set(ERROR_CANCELLED, 0, "interrupted");
    report_stop(report);
    report_integer(report, NULL, 1);
    report_end(report);
    error_set(ERROR_USAGE, 0, "a later error");
    assert_false(report_check_stop(report));
    assert_string_equal(error_last()->message, "interrupted");
    assert_string_equal(capture_finish(&capture),
                        "{\"schema\":1,\"items\":[],\"complete\":true}\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_construct),
        cmocka_unit_test(styles_nest),
        cmocka_unit_test(a_path_with_wildcards_breaks_before_dots),
        cmocka_unit_test(empty_lines_drop_their_labels_and_paragraphs_do_not_double),
        cmocka_unit_test(json_leaves_out_keys_for_templates_except_in_a_map),
        cmocka_unit_test(text_wants_only_what_a_column_names_and_forgets_rows),
        cmocka_unit_test(stopped_json_can_still_be_ended),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
