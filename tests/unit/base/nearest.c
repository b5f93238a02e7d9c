#include "../unit.h"

#include "base/nearest.h"

#include <string.h>

static void assert_suggests(const char *wanted, const char *expected)
{
    static const char *const known[] = {"heap", "header", "attrs", "Order", "older", "referrers"};
    struct nearest nearest = {.wanted = wanted};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        nearest_offer(&nearest, known[i]);
    assert_string_equal(nearest.name, expected);
}

TEST(one_slip_is_forgiven)
{
    assert_suggests("atrs", "attrs");
    assert_suggests("attrrs", "attrs");
    assert_suggests("haeder", "header");
    assert_suggests("heep", "heap");
}

TEST(a_slip_of_case_is_the_smallest)
{
    assert_suggests("order", "Order");
}

TEST(a_beginning_is_enough)
{
    assert_suggests("ref", "referrers");
}

TEST(nothing_far_off_is_suggested)
{
    char long_name[2 * NEAREST_MAX_LENGTH] = "";
    memset(long_name, 'a', sizeof long_name - 1);
    assert_suggests(long_name, "");
    assert_suggests("stack", "");
    assert_suggests("", "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_slip_is_forgiven),
        cmocka_unit_test(a_slip_of_case_is_the_smallest),
        cmocka_unit_test(a_beginning_is_enough),
        cmocka_unit_test(nothing_far_off_is_suggested),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
