/* Tables on a system that lacks the C.UTF-8 locale. */
#include "capture.h"

#include <errno.h>
#include <locale.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
locale_t newlocale(int categories, const char *name, locale_t base)
{
    (void)categories, (void)name, (void)base;
    errno = ENOENT;
    return NULL;
}

TEST(other_than_ascii_is_escaped)
{
    static const struct column columns[] = {
        {"NAME", "name", COLUMN_SHRINKS, STYLE_PLAIN},
        {"N", "count", COLUMN_RIGHT, STYLE_PLAIN},
        {0},
    };
    SCOPED_REPORT(.width = 0);
    alarm(60); /* libsmartcols can run on for ever */
    report_begin_table(report, "rows", columns);
    assert_true(report_begin_row(report));
    report_string(report, "name", "cut…");
    report_count(report, "count", 1);
    assert_non_null(strstr(capture_finish(&capture), "cut\\xe2\\x80\\xa6  1\n"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(other_than_ascii_is_escaped)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
