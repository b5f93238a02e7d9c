/* Text that is longer than the report holds at once. */
#include "base/utf8.h"
#include "capture.h"
#include "report/wrap.h"

enum {
    WIDTH = 80,
    LENGTH = 5 * PIECE_BYTES,
};

struct long_line {
    struct report *report;
    const struct text *text;
};

static bool write_line(void *context, address_t address)
{
    struct long_line *line = context;
    (void)address;
    assert_true(report_append(line->report, line->text->bytes, line->text->length));
    return false;
}

static void repeat(struct text *out, const char *part)
{
    for (size_t start = out->length; out->length - start < LENGTH;)
        text_append(out, part);
}

static void check_wrapping(const struct text *line)
{
    SCOPED_REPORT(.width = WIDTH, .is_terminal = true);
    SCOPED_TEXT(whole);
    wrap_line(&whole, line->bytes, line->length, WIDTH);
    text_append_char(&whole, '\n');
    struct long_line source = {report, line};
    report_long_data(report, "line", &(struct text){0},
                     (struct data_source){write_line, &source, 0});
    report_sentence(report, STYLE_PLAIN, "{line}");
    assert_true(capture.written.length > LENGTH / 2);
    assert_true(text_equals(&whole, capture_finish(&capture)));
}

TEST(a_long_line_breaks_as_it_would_in_one_piece)
{
    SCOPED_TEXT(line);
    text_append(&line, "    items = [");
    repeat(&line, "'two wörds', 1042, ");
    text_append(&line, "7]");
    check_wrapping(&line);
}

TEST(a_long_quoted_string_is_never_broken)
{
    SCOPED_TEXT(line);
    text_append_char(&line, '\'');
    repeat(&line, "two words ");
    text_append_char(&line, '\'');
    check_wrapping(&line);
}

TEST(a_long_name_widens_no_other_row_beyond_a_cell)
{
    static const struct column columns[] = {
        {"", "name", 0, STYLE_PLAIN}, {"", "value", 0, STYLE_PLAIN}, {0}};
    SCOPED_REPORT(.width = 0);
    SCOPED_TEXT(name);
    repeat(&name, "n");
    report_begin_table(report, "rows", columns);
    for (int i = 0; i < 3; i++) {
        assert_true(report_begin_row(report));
        report_string(report, "name", i ? "short" : name.bytes);
        report_integer(report, "value", i);
        report_end(report);
    }
    const char *written = capture_finish(&capture);
    assert_int_equal(strcspn(written, "\n"), LENGTH);
    assert_int_equal(strlen(written), LENGTH + 1 + 3 * (MAX_CELL_BYTES + strlen("  0\n")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_line_breaks_as_it_would_in_one_piece),
        cmocka_unit_test(a_long_quoted_string_is_never_broken),
        cmocka_unit_test(a_long_name_widens_no_other_row_beyond_a_cell),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
