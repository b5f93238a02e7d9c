/* Odd and random tables. The end-to-end tests compare real ones with the interpreter. */
#include "unit.h"

#include "object/frames/line_table.h"

static int find(enum line_format format, const char *bytes, size_t size, int64_t offset)
{
    struct line_table table = {format, (const uint8_t *)bytes, size, .first_line = 100};
    return line_table_find(&table, offset);
}

TEST(a_step_is_signed_only_in_python_3)
{
    assert_int_equal(find(LINES_UNSIGNED_STEPS, "\x04\xff", 2, 3), 100);
    assert_int_equal(find(LINES_UNSIGNED_STEPS, "\x04\xff", 2, 4), 355);
    assert_int_equal(find(LINES_SIGNED_STEPS, "\x04\xff", 2, 4), 99);
}

TEST(some_instructions_have_no_line)
{
    assert_int_equal(find(LINES_RANGES, "\x02\x80\x02\x01", 4, 0), NO_LINE);
    assert_int_equal(find(LINES_RANGES, "\x02\x80\x02\x01", 4, 2), 101);
    assert_int_equal(find(LINES_LOCATIONS, "\xf8\xe8\x43\x01", 4, 0), NO_LINE);
    assert_int_equal(find(LINES_LOCATIONS, "\xf8\xe8\x43\x01", 4, 2), 67);
    assert_int_equal(find(LINES_LOCATIONS, "\xf8\xe8\x43\x01", 4, 4), NO_LINE);
}

TEST(any_bytes_give_a_line_or_none)
{
    unsigned seed = 1;
    for (int round = 0; round < 100000; round++) {
        size_t size = 1 + (size_t)rand_r(&seed) % 24;
        CLEANUP(free_pointer) char *bytes = malloc(size); /* exact, for the sanitizer */
        assert_non_null(bytes);
        for (size_t i = 0; i < size; i++)
            bytes[i] = (char)(rand_r(&seed) | (round % 2 ? 0x7f : 0));
        enum line_format format = rand_r(&seed) % (LINES_LOCATIONS + 1);
        assert_true(find(format, bytes, size, rand_r(&seed) % 300) >= NO_LINE);
        assert_int_equal(find(format, bytes, size, -1), 100);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_step_is_signed_only_in_python_3),
        cmocka_unit_test(some_instructions_have_no_line),
        cmocka_unit_test(any_bytes_give_a_line_or_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
