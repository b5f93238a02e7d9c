/* The built-in layouts must keep up with the table of fields. */
#include "unit.h"

#include "base/error.h"
#include "layout/builtin/builtin.h"
#include "layout/table.h"

TEST(each_has_what_the_table_needs)
{
    size_t count = 0;
    for (struct builtin builtin = {0}; builtin_next(&builtin); count++) {
        struct layout layout = {0};
        CLEANUP(catalog_release) struct catalog *own = builtin_read(&builtin, BUILTIN_INTERPRETER);
        CLEANUP(catalog_release) struct catalog *modules = builtin_read(&builtin, BUILTIN_MODULES);
        bool is_resolved = own && modules && table_resolve(&layout, own, "layouts.tsv") &&
                           table_resolve(&layout, modules, "layouts.tsv");
        if (!is_resolved)
            print_error("run `./dev layouts`, because %s\n", error_last()->message);
        assert_true(is_resolved);
        assert_true(layout.type.shape.size && layout.deque.shape.size && layout.array.shape.size);
        assert_true(layout.task.shape.size || layout.machine_int.shape.size);
    }
    assert_true(count > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_has_what_the_table_needs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
