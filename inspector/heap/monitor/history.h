/* The history of one size over any number of rounds, in constant memory, and its trend. */
#pragma once

#include "base/basics.h"

enum {
    HISTORY_SLOTS = 32,
    FEWEST_ROUNDS = 4, /* for a trend */
};

struct sample {
    double seconds;
    int64_t bytes;
    int64_t count;
};

/* Consecutive rounds. When the slots run out, each two become one. */
struct history_slot {
    int64_t least_bytes;
    double seconds; /* these three are sums */
    double bytes;
    double count;
};

/* A zeroed history is empty. */
struct history {
    uint64_t rounds;
    unsigned doublings; /* a slot has two to this power of rounds */
    struct sample first;
    struct sample last;
    int64_t least_bytes;
    int64_t most_bytes;
    int64_t largest_rise; /* from any round to any later one */
    int64_t largest_fall;
    struct history_slot slots[HISTORY_SLOTS];
};

void history_add(struct history *history, struct sample sample);

enum trend_kind {
    TREND_NONE,        /* it has not changed, or has shrunk */
    TREND_STEADY,      /* its lows keep rising, by more than it ever falls */
    TREND_ROSE,        /* it has grown, but has stopped, or in one step, or in too few rounds */
    TREND_FLUCTUATING, /* it goes up and down */
};

/* The rates are those of a straight line, fitted to the rounds after the warm-up. */
struct trend {
    enum trend_kind kind;
    double bytes_per_second;
    double count_per_second;
    double bytes_per_round;
    double count_per_round;
};

struct trend history_trend(const struct history *history);
