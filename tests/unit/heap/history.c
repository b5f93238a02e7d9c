#include "../unit.h"

#include "heap/monitor/history.h"

enum {
    RUNS = 200,
    NOISE = 1000,
};

static const unsigned lengths[] = {8, 13, 32, 33, 100, 1000};

static int64_t noise(void)
{
    static uint64_t state;
    state = hash_mix(state, 1);
    return (int64_t)(state >> 20) % NOISE;
}

/* A round takes ten seconds. */
static struct trend follow(unsigned rounds, int64_t (*size_at)(int64_t round, int64_t rounds))
{
    struct history history = {0};
    for (unsigned round = 0; round < rounds; round++) {
        int64_t bytes = size_at(round, rounds);
        history_add(&history, (struct sample){10.0 * round, bytes, bytes / 50});
    }
    return history_trend(&history);
}

#define SHAPE(name, size)                              \
    static int64_t name(int64_t round, int64_t rounds) \
    {                                                  \
        (void)round, (void)rounds;                     \
        return size;                                   \
    }

SHAPE(leak, 500 * round)
SHAPE(leak_after_warm_up, (round ? 1000000 : 0) + 500 * round)
SHAPE(leak_in_steps, round / (rounds / 6) * 4096)
SHAPE(leak_under_noise, 8 * NOISE * round / rounds + noise())
SHAPE(cache_that_fills, 500 * (round < rounds * 6 / 10 ? round : rounds * 6 / 10))
SHAPE(one_step, round < rounds / 2 ? 100 : 9000)
SHAPE(sawtooth, round % 3 * 1000)
SHAPE(only_noise, noise())
SHAPE(noise_after_warm_up, round ? 100000 + noise() : 0)
SHAPE(constant, 7)
SHAPE(shrinking, 500 * (rounds - round))

TEST(shapes_are_told_apart_at_any_length)
{
    for (const unsigned *rounds = lengths; rounds < lengths + COUNT_OF(lengths); rounds++) {
        assert_int_equal(follow(*rounds, leak).kind, TREND_STEADY);
        assert_int_equal(follow(*rounds, leak_after_warm_up).kind, TREND_STEADY);
        assert_int_equal(follow(*rounds, leak_in_steps).kind, TREND_STEADY);
        assert_int_equal(follow(*rounds, leak_under_noise).kind, TREND_STEADY);
        assert_int_equal(follow(*rounds, cache_that_fills).kind, TREND_ROSE);
        assert_int_equal(follow(*rounds, one_step).kind, TREND_ROSE);
        assert_int_equal(follow(*rounds, sawtooth).kind, TREND_FLUCTUATING);
        assert_int_equal(follow(*rounds, constant).kind, TREND_NONE);
        assert_int_equal(follow(*rounds, shrinking).kind, TREND_NONE);
    }
    assert_int_equal(follow(FEWEST_ROUNDS, leak).kind, TREND_STEADY);
    assert_int_equal(follow(FEWEST_ROUNDS - 1, leak).kind, TREND_ROSE);
}

TEST(rates_leave_out_the_warm_up)
{
    for (const unsigned *rounds = lengths; rounds < lengths + COUNT_OF(lengths); rounds++) {
        struct trend trend = follow(*rounds, leak_after_warm_up);
        assert_float_equal(trend.bytes_per_round, 500, 0.001);
        assert_float_equal(trend.bytes_per_second, 50, 0.001);
        assert_float_equal(trend.count_per_round, 10, 0.001);
        assert_float_equal(trend.count_per_second, 1, 0.001);
    }
}

/* Four values in random order rise throughout once in 24 times, which no test can tell. */
TEST(noise_is_seldom_steady)
{
    for (unsigned rounds = FEWEST_ROUNDS; rounds < 80; rounds++) {
        unsigned alarms = 0;
        for (unsigned run = 0; run < RUNS; run++)
            alarms +=
                follow(rounds, run % 2 ? only_noise : noise_after_warm_up).kind == TREND_STEADY;
        assert_in_range(alarms, 0, rounds < 12 ? RUNS / 20 : RUNS / 100);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shapes_are_told_apart_at_any_length),
        cmocka_unit_test(rates_leave_out_the_warm_up),
        cmocka_unit_test(noise_is_seldom_steady),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
