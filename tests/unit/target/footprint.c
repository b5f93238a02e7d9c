/* Runs of pages, against an array with the use of each address. */
#include "target/footprint.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    SPACE = 64,
    ROUNDS = 500,
};

static uint64_t draw(uint64_t *seed, uint64_t bound)
{
    *seed = hash_mix(*seed, 1);
    return *seed % bound;
}

/* Adds runs from the top down, as a worker may. An address that gets none keeps `uses`. */
static void draw_runs(uint64_t *seed, uint64_t least_use, page_run_list *runs, uint8_t *uses)
{
    for (address_t end = SPACE, start = 0; end; end = start) {
        start = end - 1 - draw(seed, min_u64(end, 6));
        uint64_t use = least_use + draw(seed, PAGE_USE_COUNT - least_use);
        if (!draw(seed, 3))
            continue;
        assert_true(page_runs_add(runs, (struct page_run){start, end, use}));
        for (address_t at = start; at < end; at++)
            uses[at] = (uint8_t)use;
    }
    page_runs_sort(runs);
}

static void check(const struct residency *residency, const uint8_t *uses, address_t start)
{
    struct footprint expected = {0};
    struct page_run run = residency_run_at(residency, start);
    assert_int_equal(run.use, uses[start]);
    assert_true(run.start <= start && start < run.end);
    assert_true(run.end >= SPACE || uses[run.end] != uses[start]);
    for (address_t end = start; end < SPACE; expected.bytes[uses[end++]]++) {
        struct footprint found = residency_footprint(residency, start, end);
        assert_memory_equal(&found, &expected, sizeof found);
    }
}

static void an_overlay_changes_only_pages_that_are_present(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (unsigned round = 0; round < ROUNDS; round++) {
        struct residency residency = {0};
        page_run_list changes = {0};
        uint8_t before[SPACE] = {0};
        uint8_t uses[SPACE];
        draw_runs(&seed, PAGES_PRIVATE, &residency.runs, before);
        for (address_t at = 0; at < SPACE; at++)
            uses[at] = before[at];
        draw_runs(&seed, PAGES_ABSENT, &changes, uses);
        for (address_t at = 0; at < SPACE; at++)
            uses[at] = before[at] ? uses[at] : PAGES_ABSENT;
        assert_true(page_runs_overlay(&residency.runs, &changes));
        for (address_t start = 0; start < SPACE; start++)
            check(&residency, uses, start);
        vector_free(&residency.runs);
        vector_free(&changes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_overlay_changes_only_pages_that_are_present),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
