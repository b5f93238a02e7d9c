#include "../unit.h"

#include "base/address_map.h"
#include "base/arena.h"
#include "base/error.h"
#include "base/vector.h"

#include <stdalign.h>
#include <string.h>

TEST(arena_memory_is_zeroed_aligned_and_separate)
{
    CLEANUP(arena_free) struct arena arena = {0};
    unsigned char *pieces[200];
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        pieces[i] = arena_alloc(&arena, i * i, 3);
        assert_non_null(pieces[i]);
        assert_int_equal((uintptr_t)pieces[i] % alignof(max_align_t), 0);
        for (size_t j = 0; j < i * i * 3; j++)
            assert_int_equal(pieces[i][j], 0);
        memset(pieces[i], (int)i, i * i * 3);
    }
    for (size_t i = 1; i < COUNT_OF(pieces); i++) {
        assert_int_equal(pieces[i][0], i);
        assert_int_equal(pieces[i][i * i * 3 - 1], i);
    }
}

TEST(arena_refuses_sizes_that_overflow)
{
    CLEANUP(arena_free) struct arena arena = {0};
    assert_null(arena_alloc(&arena, SIZE_MAX / 2 + 2, 2));
    assert_null(arena_alloc(&arena, 1, SIZE_MAX));
    assert_int_equal(error_last()->code, ERROR_NO_MEMORY);
}

TEST(arena_strings_end_in_nul_also_after_reuse)
{
    CLEANUP(arena_free) struct arena arena = {0};
    assert_string_equal(arena_copy(&arena, "0123456789abcdefXX", 16), "0123456789abcdef");
    assert_string_equal(arena_copy(&arena, NULL, 0), "");
    arena_free(&arena);
    assert_string_equal(arena_printf(&arena, "%s-%d", "a", 7), "a-7");
    assert_int_equal(strlen(arena_printf(&arena, "%2000000s", "")), 2000000);
}

TEST(vector_keeps_its_items_as_it_grows)
{
    CLEANUP(vector_free) VECTOR(size_t) numbers = {0};
    for (size_t i = 0; i < 10000; i++)
        assert_true(vector_push(&numbers, i * 7));
    size_t seen = 0;
    vector_for_each (number, &numbers)
        assert_int_equal(*number, seen++ * 7);
    assert_int_equal(seen, 10000);
}

TEST(vector_is_unharmed_by_a_size_that_overflows)
{
    CLEANUP(vector_free) VECTOR(uint64_t) numbers = {0};
    assert_true(vector_push(&numbers, 5));
    assert_false(vector_reserve(&numbers, SIZE_MAX / 8 + 2));
    assert_int_equal(error_last()->code, ERROR_NO_MEMORY);
    assert_true(numbers.count == 1 && numbers.items && numbers.items[0] == 5);
}

TEST(a_sorted_vector_gives_the_last_item_at_most)
{
    struct item {
        char before;
        uint64_t key;
    };
    CLEANUP(vector_free) VECTOR(struct item) items = {0};
    for (uint64_t count = 0; count < 20; count++) {
        assert_null(vector_last_at_most(&items, key, 9));
        for (uint64_t key = 10; key < 10 * (count + 1); key++)
            assert_ptr_equal(vector_last_at_most(&items, key, key), &items.items[key / 10 - 1]);
        assert_true(vector_push(&items, (struct item){.key = 10 * (count + 1)}));
    }
}

TEST(map_finds_what_was_put_and_nothing_else)
{
    static char values[5000];
    /* Addresses come in strides: of objects, of pages, of whole arenas. */
    for (unsigned shift = 1; shift <= 40; shift += 3) {
        CLEANUP(address_map_free) struct address_map map = {0};
        assert_null(address_map_get(&map, 0));
        for (address_t i = 0; i < COUNT_OF(values); i++)
            assert_true(address_map_put(&map, i << shift, &values[i]));
        for (address_t i = 0; i < COUNT_OF(values); i++) {
            assert_ptr_equal(address_map_get(&map, i << shift), &values[i]);
            assert_null(address_map_get(&map, (i << shift) + 1));
        }
        assert_true(address_map_put(&map, 0, &values[9]));
        assert_ptr_equal(address_map_get(&map, 0), &values[9]);
        assert_int_equal(map.count, COUNT_OF(values));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arena_memory_is_zeroed_aligned_and_separate),
        cmocka_unit_test(arena_refuses_sizes_that_overflow),
        cmocka_unit_test(arena_strings_end_in_nul_also_after_reuse),
        cmocka_unit_test(vector_keeps_its_items_as_it_grows),
        cmocka_unit_test(vector_is_unharmed_by_a_size_that_overflows),
        cmocka_unit_test(a_sorted_vector_gives_the_last_item_at_most),
        cmocka_unit_test(map_finds_what_was_put_and_nothing_else),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
