#include "../unit.h"

#include "base/demangle.h"

static void assert_demangles(bool (*append)(const char *, struct text *), const char *mangled,
                             const char *expected)
{
    SCOPED_TEXT(text);
    text_append(&text, "in ");
    assert_int_equal(append(mangled, &text), *expected != 0);
    assert_string_equal(text_string(&text) + 3, expected);
}

TEST(symbols_of_both_languages)
{
    assert_demangles(demangle_append, "_ZN3c105ErrorD2Ev", "c10::Error::~Error");
    assert_demangles(demangle_append, "_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write");
    assert_demangles(demangle_append, "_RNvCs1234_7mycrate3run", "mycrate::run");
    assert_demangles(demangle_append, "PyObject_Call", "");
}

TEST(names_of_types)
{
    assert_demangles(demangle_append_type, "N3c1010TensorImplE", "c10::TensorImpl");
    assert_demangles(demangle_append_type, "N3c1099TensorImplE", "");
}

TEST(a_name_that_doubles_at_each_step_is_refused)
{
    SCOPED_TEXT(name);
    text_append(&name, "1fI1pIiiE");
    for (const char *digit = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
        text_printf(&name, "S0_IS%c_S%c_E", *digit, *digit);
    text_append(&name, "E");
    assert_demangles(demangle_append_type, text_string(&name), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(symbols_of_both_languages),
        cmocka_unit_test(names_of_types),
        cmocka_unit_test(a_name_that_doubles_at_each_step_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
