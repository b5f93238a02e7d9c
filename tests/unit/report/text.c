#include "capture.h"

#include "report/units.h"

static const struct column columns[] = {
    {"NAME", "name", COLUMN_TREE, STYLE_NAME},
    {"VALUE", "value.repr", COLUMN_SHRINKS, STYLE_PLAIN},
    {"N", "count", COLUMN_RIGHT, STYLE_PLAIN},
    {"NOTE", "notes", COLUMN_OPTIONAL, STYLE_FAINT},
    {0},
};

static bool begin_row(struct report *report, const char *name, const char *repr, int count)
{
    if (!report_begin_row(report))
        return false;
    report_string(report, "name", name);
    report_begin_record(report, "value", true);
    report_string(report, "name", "not the row's");
    report_string(report, "repr", repr);
    report_end(report);
    report_count(report, "count", count);
    return true;
}

static void add_row(struct report *report, const char *name, const char *repr, int count)
{
    if (begin_row(report, name, repr, count))
        report_end(report);
}

static void add_content(struct report *report, const char *bytes, size_t length)
{
    report_begin_content(report, "content", true);
    assert_true(report_append(report, bytes, length));
    report_end_content(report);
}

TEST(wide_characters_and_escapes_line_up)
{
    SCOPED_REPORT(.width = 0);
    report_begin_table(report, "rows", columns);
    add_row(report, "日本語", "a\033b", 1000);
    add_row(report, "e\u0301", "\\x", 2);
    assert_string_equal(capture_finish(&capture), "NAME    VALUE       N\n"
                                                  "日本語  a\\x1bb  1,000\n"
                                                  "e\u0301       \\x          2\n");
}

TEST(a_terminal_gets_cells_cut_visibly)
{
    SCOPED_REPORT(.width = 23);
    report_begin_table(report, "rows", columns);
    add_row(report, "a", "abcdefghijklmnopqrstuvwxyz", 1);
    add_row(report, "b", "一二三四五六七八九十", 2);
    add_row(report, "c", "abcdefghijklmn", 3);
    assert_string_equal(capture_finish(&capture), "NAME  VALUE           N\n"
                                                  "a     abcdefghijklm…  1\n"
                                                  "b     一二三四五六…   2\n"
                                                  "c     abcdefghijklmn  3\n");
}

TEST(a_long_path_stays_whole_and_pushes_later_cells_down)
{
    static const struct column pasted[] = {
        {"N", "count", COLUMN_RIGHT, STYLE_PLAIN},
        {"PATH", "name", COLUMN_SHRINKS | COLUMN_PASTED, STYLE_NAME},
        {"VALUE", "value.repr", COLUMN_SHRINKS, STYLE_PLAIN},
        {0},
    };
    SCOPED_REPORT(.width = 24);
    report_begin_table(report, "rows", pasted);
    add_row(report, "@f:cache._RECENT['a b']", "@", 1);
    add_row(report, "shop.cache._RECENT", "", 2);
    add_row(report, "shop.cache", "three", 3);
    assert_string_equal(capture_finish(&capture), "N  PATH            VALUE\n"
                                                  "1  @f:cache._RECENT['a b']\n"
                                                  "                   @\n"
                                                  "2  shop.cache._RECENT\n"
                                                  "3  shop.cache      three\n");
}

TEST(lines_break_between_words_and_hang)
{
    SCOPED_REPORT(.width = 32);
    report_sentence(report, STYLE_PLAIN, "The type's dict word is in the pre-header.");
    report_sentence(report, STYLE_PLAIN, "Order at 0x7f3a1c2b4e50    ref count 1");
    report_sentence(report, STYLE_PLAIN, "mro   日本語日本語, shop.Priced, object");
    report_sentence(report, STYLE_PLAIN, "  run  /opt/lib/asyncio/runner.py:195");
    assert_string_equal(capture_finish(&capture), "The type's dict word is in the\n"
                                                  "pre-header.\n"
                                                  "Order at 0x7f3a1c2b4e50\n"
                                                  "ref count 1\n"
                                                  "mro   日本語日本語, shop.Priced,\n"
                                                  "      object\n"
                                                  "  run\n"
                                                  "  /opt/lib/asyncio/runner.py:195\n");
}

TEST(strings_paths_and_raw_bytes_stay_whole)
{
    SCOPED_REPORT(.width = 16, .is_terminal = true);
    report_sentence(report, STYLE_PLAIN, "[1042, b'it\\'s  a b', 7]");
    report_sentence(report, STYLE_PLAIN, "in shop.CACHE['two words'].owner");
    add_content(report, "one two three four five", 23);
    assert_string_equal(capture_finish(&capture), "[1042,\n"
                                                  "b'it\\'s  a b',\n"
                                                  "7]\n"
                                                  "in shop.CACHE['two words'].owner\n"
                                                  "one two three four five\n");
}

static const struct column named[] = {
    {"NAME", "name", 0, STYLE_NAME},
    {"VALUE", "value.repr", COLUMN_SHRINKS, STYLE_PLAIN},
    {0},
};

TEST(a_long_name_stands_above_its_row)
{
    SCOPED_REPORT(.width = 27);
    report_begin_table(report, "rows", named);
    add_row(report, "a_name_of_very_many_words", "1", 1);
    add_row(report, "b", "2", 2);
    assert_string_equal(capture_finish(&capture), "NAME                  VALUE\n"
                                                  "a_name_of_very_many_words\n"
                                                  "                      1\n"
                                                  "b                     2\n");
}

TEST(names_give_way_before_a_row_wraps)
{
    SCOPED_REPORT(.width = 27);
    report_begin_table(report, "rows", named);
    add_row(report, "a_name_of_many_words", "abcdefghijklmnop", 1);
    assert_string_equal(capture_finish(&capture), "NAME           VALUE\n"
                                                  "a_name_of_many_words\n"
                                                  "               abcdefghijk…\n");
}

TEST(rows_within_rows_make_a_tree)
{
    SCOPED_REPORT(.row_limit = 3);
    report_begin_table(report, "rows", columns);
    assert_true(begin_row(report, "top", "1", 1));
    report_begin_list(report, "children");
    add_row(report, "one", "2", 2);
    report_sentence(report, STYLE_PLAIN, "between");
    add_row(report, "two", "3", 3);
    add_row(report, "three", "4", 4);
    report_skip_rows(report, 1000);
    assert_string_equal(capture_finish(&capture), "NAME   VALUE  N\n"
                                                  "top    1      1\n"
                                                  "├─one  2      2\n"
                                                  "between\n"
                                                  "└─two  3      3\n"
                                                  "1,001 more rows; --limit 0 shows all\n");
}

TEST(branches_continue_past_deeper_rows)
{
    SCOPED_REPORT(.width = 0);
    report_begin_table(report, "rows", columns);
    assert_true(begin_row(report, "top", "1", 1));
    report_begin_list(report, "children");
    for (int i = 0; i < 2; i++) {
        assert_true(begin_row(report, "mid", "2", 2));
        report_begin_list(report, "children");
        add_row(report, "low", "3", 3);
        report_end(report);
        report_end(report);
    }
    assert_string_equal(capture_finish(&capture), "NAME     VALUE  N\n"
                                                  "top      1      1\n"
                                                  "├─mid    2      2\n"
                                                  "│ └─low  3      3\n"
                                                  "└─mid    2      2\n"
                                                  "  └─low  3      3\n");
}

TEST(lists_are_joined_in_a_cell)
{
    SCOPED_REPORT(.width = 0);
    report_begin_table(report, "rows", columns);
    assert_true(begin_row(report, "b", "1", 1));
    report_begin_list(report, "notes");
    report_string(report, NULL, "x");
    report_string(report, NULL, "y");
    report_end(report);
    report_end(report);
    add_row(report, "d", "2", 2);
    assert_string_equal(capture_finish(&capture), "NAME  VALUE  N  NOTE\n"
                                                  "b     1      1  x, y\n"
                                                  "d     2      2\n");
}

TEST(a_long_table_streams_under_one_heading)
{
    SCOPED_REPORT(.width = 0);
    report_begin_table(report, "rows", columns);
    add_row(report, "a long name", "1", 1);
    for (int i = 0; i < 20000; i++)
        add_row(report, "a", "1", 1);
    assert_true(capture.written.length > 0);
    capture_finish(&capture);
    assert_int_equal(capture.written.length, 20002 * strlen("a long name  VALUE  N\n"));
}

TEST(colour_leaves_no_blanks_at_the_end)
{
    SCOPED_REPORT(.color = true);
    report_sentence(report, STYLE_NAME, "name  ");
    report_begin_table(report, "rows", columns);
    assert_true(report_begin_row(report));
    report_string(report, "name", "a");
    const char *written = capture_finish(&capture);
    assert_ptr_equal(strstr(written, "\033[36mname\033[0m\n"), written);
    assert_non_null(strstr(written, "\033[36ma\033[0m\n"));
}

TEST(raw_bytes_reach_a_pipe_unchanged)
{
    SCOPED_REPORT(.is_terminal = false);
    add_content(report, "\033\xff", 2);
    report_incomplete(report, "a page is missing");
    assert_string_equal(capture_finish(&capture), "\033\xff");
    assert_string_equal(capture.outcome.unsaid_reason, "a page is missing");
}

TEST(raw_bytes_reach_a_terminal_escaped)
{
    SCOPED_REPORT(.is_terminal = true);
    add_content(report, "\033\n\xff", 3);
    report_incomplete(report, "a page is missing");
    assert_string_equal(capture_finish(&capture), "\\x1b\n\\xff\nincomplete: a page is missing\n");
}

TEST(numbers_for_people)
{
    static const int64_t numbers[] = {0, 1023, -1536, 1048575, INT64_MIN};
    SCOPED_TEXT(text);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        text_append(&text, units_count(numbers[i]).text);
        text_append(&text, " = ");
        text_append(&text, units_bytes(numbers[i]).text);
        text_append(&text, "; ");
    }
    assert_string_equal(text_string(&text),
                        "0 = 0 B; 1,023 = 1023 B; -1,536 = -1.5 KiB; 1,048,575 = 1.0 MiB; "
                        "-9,223,372,036,854,775,808 = -8.0 EiB; ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wide_characters_and_escapes_line_up),
        cmocka_unit_test(a_terminal_gets_cells_cut_visibly),
        cmocka_unit_test(a_long_path_stays_whole_and_pushes_later_cells_down),
        cmocka_unit_test(lines_break_between_words_and_hang),
        cmocka_unit_test(strings_paths_and_raw_bytes_stay_whole),
        cmocka_unit_test(a_long_name_stands_above_its_row),
        cmocka_unit_test(names_give_way_before_a_row_wraps),
        cmocka_unit_test(rows_within_rows_make_a_tree),
        cmocka_unit_test(branches_continue_past_deeper_rows),
        cmocka_unit_test(lists_are_joined_in_a_cell),
        cmocka_unit_test(a_long_table_streams_under_one_heading),
        cmocka_unit_test(colour_leaves_no_blanks_at_the_end),
        cmocka_unit_test(raw_bytes_reach_a_pipe_unchanged),
        cmocka_unit_test(raw_bytes_reach_a_terminal_escaped),
        cmocka_unit_test(numbers_for_people),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
