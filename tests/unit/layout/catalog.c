#include "unit.h"

#include "base/error.h"
#include "layout/catalog.h"
#include "layout/packed.h"
#include "layout/saved.h"

#include <string.h>

/* struct outer { union { int number; }; struct pair pairs[2]; struct large large; } */
static struct catalog *make_catalog(void)
{
    static const struct c_member pair_members[] = {
        {"first", "int", C_SIGNED, .offset = 0, .size = 4},
        {"second", "unsigned", C_UNSIGNED, .offset = 4, .size = 4, .bit_shift = 3, .bit_width = 2},
    };
    static const struct c_member number = {"number", "int", C_SIGNED, .size = 4};
    struct catalog *catalog = catalog_create();
    const struct c_struct *pair =
        catalog_add_struct(catalog, &(struct c_struct){"pair", 8, false, 2, pair_members});
    const struct c_struct *anonymous =
        catalog_add_struct(catalog, &(struct c_struct){"", 4, true, 1, &number});
    const struct c_member members[] = {
        {"", "union {...}", C_STRUCT, .offset = 4, .size = 4, .nested = anonymous},
        {"pairs", "struct pair[2]", C_STRUCT, 8, 16, .element_size = 8, .nested = pair},
        {"large", "struct large", C_STRUCT, .offset = 24, .size = 2000},
    };
    struct c_struct outer = {"outer", 2024, false, COUNT_OF(members),
                             arena_copy(catalog_arena(catalog), members, sizeof members)};
    assert_true(catalog_add_entry(catalog, "pair", pair) &&
                catalog_add_entry(catalog, "outer", catalog_add_struct(catalog, &outer)) &&
                catalog_add_entry(catalog, "lacking", NULL));
    return catalog;
}

static enum path_outcome follow(const struct catalog *catalog, const char *path,
                                struct c_member *found)
{
    return struct_follow(catalog_find(catalog, "outer"), path, strlen(path), found);
}

static void assert_same(const struct catalog *one, const struct catalog *other)
{
    assert_int_equal(catalog_entry_count(one), catalog_entry_count(other));
    for (size_t index = 0; index < catalog_entry_count(one); index++) {
        const struct catalog_entry *entry = catalog_entry_at(one, index);
        assert_string_equal(entry->name, catalog_entry_at(other, index)->name);
        assert_true(struct_equals(entry->declaration, catalog_find(other, entry->name)));
    }
}

TEST(paths_pass_through_unions_and_arrays)
{
    CLEANUP(catalog_release) struct catalog *catalog = make_catalog();
    struct c_member found = {0};
    assert_int_equal(follow(catalog, "number", &found), PATH_FOUND);
    assert_int_equal(found.offset, 4);
    assert_int_equal(follow(catalog, "pairs[1].second", &found), PATH_FOUND);
    assert_int_equal(found.offset, 20);
    assert_int_equal(found.bit_shift, 3);
    assert_int_equal(follow(catalog, "pairs[2].first", &found), PATH_ABSENT);
    assert_int_equal(follow(catalog, "pair", &found), PATH_ABSENT);
    assert_int_equal(follow(catalog, "number.low", &found), PATH_ABSENT);
    assert_int_equal(follow(catalog, "large.any", &found), PATH_LEFT_OUT);
}

TEST(a_member_outside_its_struct_is_refused)
{
    CLEANUP(catalog_release) struct catalog *catalog = catalog_create();
    const struct c_member members[] = {
        {"past", "int", C_SIGNED, .offset = 5, .size = 4},
        {"wraps", "int", C_SIGNED, .offset = UINT32_MAX, .size = 4},
        {"bits", "int", C_SIGNED, .size = 4, .bit_shift = 30, .bit_width = 3},
    };
    for (size_t index = 0; index < COUNT_OF(members); index++) {
        assert_null(catalog_add_struct(catalog, &(struct c_struct){"s", 8, 0, 1, &members[index]}));
        assert_int_equal(error_last()->code, ERROR_CORRUPT);
    }
}

TEST(the_packed_form_comes_back_whole_or_not_at_all)
{
    CLEANUP(catalog_release) struct catalog *catalog = make_catalog();
    SCOPED_TEXT(packed);
    assert_true(catalog_pack(catalog, &packed));
    CLEANUP(catalog_release) struct catalog *copy = catalog_unpack(packed.bytes, packed.length);
    assert_same(catalog, copy);
    for (size_t size = 0; size < packed.length; size++)
        assert_null(catalog_unpack(packed.bytes, size));
}

TEST(the_saved_form_comes_back_whole)
{
    CLEANUP(saved_layout_free) struct saved_layout saved = {make_catalog(), .build.build_id = "ab"};
    CLEANUP(saved_layout_free) struct saved_layout copy = {0};
    SCOPED_TEXT(json);
    assert_true(saved_layout_format(&saved, &json));
    assert_true(saved_layout_parse(&copy, json.bytes, json.length, "test"));
    assert_same(saved.structs, copy.structs);
    assert_string_equal(copy.build.build_id, "ab");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paths_pass_through_unions_and_arrays),
        cmocka_unit_test(a_member_outside_its_struct_is_refused),
        cmocka_unit_test(the_packed_form_comes_back_whole_or_not_at_all),
        cmocka_unit_test(the_saved_form_comes_back_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
