#include "../unit.h"

#include "base/error.h"
#include "heap/object_set.h"

/* At the edges of cells, tiles and tables. */
static const address_t addresses[] = {
    0x400000,   0x4000f8,    0x400100,       0x40fff8,       0x410000,
    0xfffffff8, 0x100000000, 0x7f0000001230, 0x7f0000001238, 0xfffffffffff8,
};

TEST(ids_follow_the_addresses)
{
    struct object_set *set = object_set_create();
    for (size_t i = COUNT_OF(addresses); i--;)
        assert_true(object_set_add(set, addresses[i], tile_bit_of(addresses[i])));
    assert_true(object_set_add(set, 0x500000, tile_bit_of(0x500000)));
    object_set_remove(set, 0x500000);
    assert_true(object_set_number(set));

    assert_int_equal(set->count, COUNT_OF(addresses));
    for (object_id id = 1; id <= set->count; id++) {
        assert_int_equal(object_set_id(set, addresses[id - 1]), id);
        assert_int_equal(object_set_address(set, id), addresses[id - 1]);
        assert_int_equal(object_set_id(set, addresses[id - 1] + 1), NO_OBJECT);
    }
    assert_false(object_set_has(set, 0x500000));
    assert_false(object_set_has(set, UINT64_MAX - 7));
    assert_false(object_set_add(set, UINT64_C(1) << 48, 1));
    assert_int_equal(error_last()->code, ERROR_UNSUPPORTED);
    object_set_destroy(set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(ids_follow_the_addresses)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
