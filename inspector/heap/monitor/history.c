#include "heap/monitor/history.h"

enum {
    LONG_HISTORY = 8,  /* slots; from here on, the first quarter counts as the program's warm-up */
    CHANCE_SLOTS = 24, /* fewer may rise by chance, so their rise must be that much clearer */
    LAST_RISE_SHARE = 10, /* the last third has at least one part in this many of the rise */
    STALL_SHARE = 5,      /* steady growth may rest for one part in this many of the history */
};

static int64_t lesser(int64_t one, int64_t other)
{
    return one < other ? one : other;
}

static int64_t greater(int64_t one, int64_t other)
{
    return one > other ? one : other;
}

static struct history_slot join(struct history_slot one, struct history_slot other)
{
    return (struct history_slot){lesser(one.least_bytes, other.least_bytes),
                                 one.seconds + other.seconds, one.bytes + other.bytes,
                                 one.count + other.count};
}

void history_add(struct history *history, struct sample sample)
{
    if (!history->rounds) {
        history->first = sample;
        history->least_bytes = history->most_bytes = sample.bytes;
    }
    history->last = sample;
    history->least_bytes = lesser(history->least_bytes, sample.bytes);
    history->most_bytes = greater(history->most_bytes, sample.bytes);
    history->largest_rise = greater(history->largest_rise, sample.bytes - history->least_bytes);
    history->largest_fall = greater(history->largest_fall, history->most_bytes - sample.bytes);

    if (history->rounds >> history->doublings == HISTORY_SLOTS) {
        for (size_t i = 0; i < HISTORY_SLOTS / 2; i++)
            history->slots[i] = join(history->slots[2 * i], history->slots[2 * i + 1]);
        history->doublings++;
    }
    struct history_slot *slot = &history->slots[history->rounds >> history->doublings];
    struct history_slot added = {sample.bytes, sample.seconds, (double)sample.bytes,
                                 (double)sample.count};
    *slot = history->rounds++ % (UINT64_C(1) << history->doublings) ? join(*slot, added) : added;
}

struct slots {
    const struct history_slot *items;
    size_t count;
};

static int64_t low_of_third(struct slots slots, size_t third)
{
    int64_t low = INT64_MAX;
    for (size_t i = slots.count * third / 3; i < slots.count * (third + 1) / 3; i++)
        low = lesser(low, slots.items[i].least_bytes);
    return low;
}

/* The collector and the load make a size go up and down, so only its lows show a leak. */
static bool is_steady(struct slots slots)
{
    int64_t highest = slots.items[0].least_bytes;
    int64_t fall = 0;
    size_t stall = 0; /* the slots since the highest low */
    size_t longest_earlier_stall = 0;
    for (size_t i = 1; i < slots.count; i++) {
        int64_t low = slots.items[i].least_bytes;
        if (low > highest)
            longest_earlier_stall = max_u64(longest_earlier_stall, stall);
        stall = low > highest ? 0 : stall + 1;
        highest = greater(highest, low);
        fall = greater(fall, highest - low);
    }
    int64_t lows[] = {low_of_third(slots, 0), low_of_third(slots, 1), low_of_third(slots, 2)};
    int64_t rise = lows[2] - lows[0];
    int64_t margin = greater(CHANCE_SLOTS / greater((int64_t)slots.count, 1), 1);
    return lows[0] < lows[1] && lows[2] - lows[1] > rise / LAST_RISE_SHARE &&
           rise / margin > fall &&
           stall <= max_u64(2 * longest_earlier_stall, slots.count / STALL_SHARE);
}

/* Least squares. Every slot has as many rounds, so sums give the same slope as means. */
static void fit_lines(struct slots slots, double rounds_per_slot, struct trend *trend)
{
    struct history_slot sum = {0};
    for (size_t i = 0; i < slots.count; i++)
        sum = join(sum, slots.items[i]);
    double count = (double)slots.count;
    double time_spread = 0;
    double round_spread = 0;
    for (size_t i = 0; i < slots.count; i++) {
        double time = slots.items[i].seconds - sum.seconds / count;
        double round = ((double)i - (count - 1) / 2) * rounds_per_slot * rounds_per_slot;
        double bytes = slots.items[i].bytes - sum.bytes / count;
        double objects = slots.items[i].count - sum.count / count;
        time_spread += time * time;
        round_spread += round * round;
        trend->bytes_per_second += time * bytes;
        trend->count_per_second += time * objects;
        trend->bytes_per_round += round * bytes;
        trend->count_per_round += round * objects;
    }
    if (time_spread > 0) {
        trend->bytes_per_second /= time_spread;
        trend->count_per_second /= time_spread;
    }
    if (round_spread > 0) {
        trend->bytes_per_round /= round_spread;
        trend->count_per_round /= round_spread;
    }
}

struct trend history_trend(const struct history *history)
{
    struct trend trend = {.kind = TREND_NONE};
    if (!history->largest_rise)
        return trend;
    size_t full = (size_t)(history->rounds >> history->doublings);
    size_t warm_up = full >= LONG_HISTORY ? full / 4 : 0;
    struct slots slots = {history->slots + warm_up, full - warm_up};
    int64_t growth = history->last.bytes - history->first.bytes;
    fit_lines(slots, (double)(UINT64_C(1) << history->doublings), &trend);
    if (full >= FEWEST_ROUNDS && is_steady(slots))
        trend.kind = TREND_STEADY;
    else if (growth / 2 >= history->largest_fall)
        trend.kind = TREND_ROSE;
    else if (-growth / 2 < history->largest_rise)
        trend.kind = TREND_FLUCTUATING;
    return trend;
}
