/* Reports the rounds and the trends of a monitor. */
#pragma once

#include "heap/monitor/monitor.h"
#include "report/report.h"

enum monitor_ending {
    NOT_ENDED, /* in a debugger, where the time between rounds is the user's and rates are by round
                */
    ENDED_BY_COUNT,
    ENDED_BY_INTERRUPT,
    ENDED_BY_EXIT,
    ENDED_BY_SIZE,
    ENDED_BY_ERRORS,
};

struct round_totals {
    uint64_t microseconds; /* by the monotonic clock */
    uint64_t resident;
    uint64_t objects; /* 0 without a census */
    uint64_t bytes;
};

/* Shows a line about the round that was just added. JSON gets nothing, so that it does not grow. */
MUST_CHECK bool monitor_report_round(struct report *report, const struct monitor *monitor,
                                     const struct round_totals *totals);

MUST_CHECK bool monitor_report_summary(struct report *report, const struct monitor *monitor,
                                       enum monitor_ending ending);
