#include "../unit.h"

#include "base/escape.h"

#include <string.h>
#include <unistr.h>

static void assert_escapes(const char *bytes, enum escape_level level, const char *expected)
{
    SCOPED_TEXT(out);
    escape_bytes(&out, bytes, strlen(bytes), level);
    assert_string_equal(text_string(&out), expected);
}

TEST(levels_differ_in_the_controls_that_pass)
{
    assert_escapes("a\n\t\r\x1b\x7f", ESCAPE_INVALID, "a\n\t\r\x1b\x7f");
    assert_escapes("a\n\t\r\x1b\x7f", ESCAPE_CONTROLS, "a\\n\\t\\r\\x1b\\x7f");
    assert_escapes("a\n\t\r\x1b\x7f", ESCAPE_CONTROLS_BUT_LINES, "a\n\t\\r\\x1b\\x7f");
}

TEST(controls_beyond_ascii_are_escaped_and_letters_are_not)
{
    assert_escapes("\xc2\x9b \xe2\x80\x8f \xe2\x80\xa8", ESCAPE_CONTROLS, "\\x9b \\u200f \\u2028");
    assert_escapes("é名😀", ESCAPE_CONTROLS, "é名😀");
}

TEST(what_is_not_utf8_is_always_escaped)
{
    assert_escapes("\xff", ESCAPE_INVALID, "\\xff");
    assert_escapes("cut \xe2\x82", ESCAPE_INVALID, "cut \\xe2\\x82");
    assert_escapes("overlong \xc0\x9b", ESCAPE_INVALID, "overlong \\xc0\\x9b");
    assert_escapes("\xed\xa0\x80\xed\xbf\xbf", ESCAPE_INVALID, "\\ud800\\udfff");
}

TEST(code_points_take_the_shortest_spelling)
{
    SCOPED_TEXT(out);
    const uint32_t code_points[] = {0, 0xff, 0x100, 0xffff, 0x10000};
    for (size_t i = 0; i < COUNT_OF(code_points); i++)
        escape_code_point(&out, code_points[i]);
    assert_string_equal(text_string(&out), "\\x00\\xff\\u0100\\uffff\\U00010000");
}

TEST(any_bytes_give_utf8_without_controls)
{
    unsigned short seed[3] = {1, 2, 3};
    for (int round = 0; round < 100000; round++) {
        unsigned char bytes[5];
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = (unsigned char)nrand48(seed);
        SCOPED_TEXT(out);
        escape_bytes(&out, (const char *)bytes, sizeof bytes, ESCAPE_CONTROLS);
        const uint8_t *next = (const uint8_t *)text_string(&out);
        assert_null(u8_check(next, out.length));
        assert_int_equal(u8_strlen(next), out.length);
        for (ucs4_t code_point = 0; (next = u8_next(&code_point, next));)
            assert_true(code_point >= ' ' && (code_point < 0x7f || code_point > 0x9f));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(levels_differ_in_the_controls_that_pass),
        cmocka_unit_test(controls_beyond_ascii_are_escaped_and_letters_are_not),
        cmocka_unit_test(what_is_not_utf8_is_always_escaped),
        cmocka_unit_test(code_points_take_the_shortest_spelling),
        cmocka_unit_test(any_bytes_give_utf8_without_controls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
