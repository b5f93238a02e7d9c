#include "../unit.h"

#include "base/error.h"
#include "base/text.h"

#include <string.h>

TEST(a_zeroed_text_is_empty)
{
    SCOPED_TEXT(text);
    CLEANUP(arena_free) struct arena arena = {0};
    text_truncate(&text, 0);
    assert_string_equal(text_string(&text), "");
    assert_true(text_equals(&text, ""));
    assert_string_equal(text_keep(&text, &arena), "");
}

TEST(a_text_may_hold_nul)
{
    SCOPED_TEXT(text);
    text_append(&text, "a");
    text_append_char(&text, '\0');
    text_append_bytes(&text, "bc", 1);
    assert_int_equal(text.length, 3);
    assert_memory_equal(text_string(&text), "a\0b", 4);
    assert_false(text_equals(&text, "a"));
    text_truncate(&text, 1);
    text_truncate(&text, 2);
    assert_true(text_equals(&text, "a"));
}

TEST(printf_is_whole_at_every_length)
{
    for (int width = 1; width < 600; width++) {
        SCOPED_TEXT(text);
        text_append(&text, "<");
        text_printf(&text, "%*d", width, 7);
        assert_int_equal(text.length, 1 + width);
        assert_int_equal(strlen(text_string(&text)), 1 + width);
        assert_string_equal(text_string(&text) + width, "7");
    }
}

TEST(code_points_become_utf8)
{
    SCOPED_TEXT(text);
    const uint32_t code_points[] = {'a', 0xe9, 0x20ac, 0x1f600, 0xdc80, 0x110000};
    for (size_t i = 0; i < COUNT_OF(code_points); i++)
        text_append_code_point(&text, code_points[i]);
    assert_string_equal(text_string(&text), "aé€😀\xed\xb2\x80\\U00110000");
}

TEST(a_failed_append_is_remembered)
{
    SCOPED_TEXT(text);
    CLEANUP(arena_free) struct arena arena = {0};
    text_append(&text, "kept");
    assert_true(text_check(&text));
    text_append_bytes(&text, "", SIZE_MAX);
    text_append(&text, "lost");
    assert_string_equal(text_string(&text), "kept");
    assert_null(text_keep(&text, &arena));
    assert_int_equal(error_last()->code, ERROR_NO_MEMORY);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_zeroed_text_is_empty),
        cmocka_unit_test(a_text_may_hold_nul),
        cmocka_unit_test(printf_is_whole_at_every_length),
        cmocka_unit_test(code_points_become_utf8),
        cmocka_unit_test(a_failed_append_is_remembered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
