/* Follows the readings of many rounds by their names, in bounded memory, and finds their trends. */
#pragma once

#include "heap/monitor/history.h"
#include "heap/monitor/readings.h"

struct series {
    struct reading latest; /* owns its name */
    uint64_t last_round;   /* the last that had a reading of it, counted from 1 */
    struct history history;
};

/* A zeroed monitor has had no round. */
struct monitor {
    VECTOR(struct series *) series;
    struct history zeros;     /* the past of a type or region that appears for the first time */
    uint64_t start;           /* of the first round, in microseconds */
    uint64_t smallest_holder; /* for readings_take() */
};

static inline uint64_t monitor_rounds(const struct monitor *monitor)
{
    return monitor->zeros.rounds;
}

/* `microseconds` is the time of the readings, by the monotonic clock. */
MUST_CHECK bool monitor_add_round(struct monitor *monitor, const struct readings *readings,
                                  uint64_t microseconds);

/* Leaves the monitor zeroed. */
void monitor_free(struct monitor *monitor);

struct series_trend {
    const struct series *series;
    struct trend trend;
    double weight; /* the rate, the growth or the range, by the kind of trend */
};

typedef VECTOR(struct series_trend) trend_list;

/* Lists the series with this kind of trend, the largest first. They last until the next round. */
MUST_CHECK bool monitor_list(const struct monitor *monitor, enum trend_kind kind,
                             trend_list *trends);
