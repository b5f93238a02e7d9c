#include "unit.h"

#include "layout/release.h"

TEST(a_version_reads_as_hexversion_and_back)
{
    static const struct {
        const char *text;
        uint32_t version;
    } cases[] = {{"2.7.18", 0x020712f0},
                 {"3.10.0", 0x030a00f0},
                 {"3.9.0rc2", 0x030900c2},
                 {"3.15.0a7", 0x030f00a7},
                 {"3.8.0b1", 0x030800b1}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED_TEXT(text);
        uint32_t version = 0;
        assert_string_equal(release_parse(cases[i].text, &version), "");
        assert_int_equal(version, cases[i].version);
        release_append_version(&text, version);
        assert_string_equal(text_string(&text), cases[i].text);
    }
}

TEST(other_text_is_no_version)
{
    static const char *const texts[] = {"",       "3",       "3.8",     "3.8.",
                                        "3.8.-1", "3.256.0", "3.8.0rc", "x"};
    uint32_t version = 0;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_null(release_parse(texts[i], &version));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_version_reads_as_hexversion_and_back),
        cmocka_unit_test(other_text_is_no_version),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
