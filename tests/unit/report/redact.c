#include "unit.h"

#include "report/redact.h"

#include <string.h>

typedef void redactor(struct text *out, const char *text, size_t length);

static void check(redactor *redact, const char *text, const char *expected)
{
    SCOPED_TEXT(out);
    redact(&out, text, strlen(text));
    assert_string_equal(text_string(&out), expected ? expected : text);
}

static void keys_and_literals_go(void **state)
{
    (void)state;
    check(redact_path, "[7]", "[…]");
    check(redact_path, "a.b['x]\\'['][(1, b']')].c", "a.b[…][…].c");
    check(redact_path, "a.b[\"it's\"][*][<a.Key at 0x10>]", "a.b[…][*][<a.Key at 0x10>]");
    check(redact_path, "g.f_locals['name']['key']", "g.f_locals['name'][…]");
    check(redact_words, "held by a.b[4711], and @main/1:c[2]", "held by a.b[…], and @main/1:c[…]");
    check(redact_words, "it holds b'x' and \"it's\"", "it holds b'…' and '…'");
    check(redact_words, "obhead why 1 'a.b['\\''x'\\'']' --json", "obhead why 1 '…' --json");
    check(redact_words, "obhead why 1 \"a.b[4711]\"", "obhead why 1 \"a.b[…]\"");
}

static void names_stay(void **state)
{
    (void)state;
    check(redact_words, "char[16] in app/[slug].py on pipe:[4711]", NULL);
    check(redact_words, "the threads' stacks and f()'s frame, held by \"billing\"", NULL);
    check(redact_words, "no attribute 'nme'; did you mean 'name'? See 'obhead help'", NULL);
}

static void a_cut_text_shows_no_more(void **state)
{
    (void)state;
    const char *text = "a.b['Z\\'Z'][(b'Z', \"Z'Z\")].c holds 'Z\\\\' and 'a['\\''Z'\\'']'";
    for (size_t length = 0; length <= strlen(text); length++) {
        SCOPED_TEXT(out);
        redact_words(&out, text, length);
        assert_null(strchr(text_string(&out), 'Z'));
    }
}

static void a_message_repeats_no_typed_literal(void **state)
{
    (void)state;
    SCOPED_TEXT(out);
    const char *typed[] = {"a.b[12]", "--where=pin=34", "--limit=5"};
    redact_message(&out, "a.b has no key 12 among 123; pin=34, 5", typed, COUNT_OF(typed));
    assert_string_equal(text_string(&out), "a.b has no key … among 123; pin=…, 5");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_and_literals_go),
        cmocka_unit_test(names_stay),
        cmocka_unit_test(a_cut_text_shows_no_more),
        cmocka_unit_test(a_message_repeats_no_typed_literal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
