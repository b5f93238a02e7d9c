/* The part of `verify` that --leaks and --baseline add. */
#pragma once

#include "command/command.h"
#include "heap/audit/baseline.h"

struct leak_report {
    struct leaks leaks;
    reference_growth_list growth; /* since the baseline */
};

void leak_report_free(struct leak_report *found);

/* Returns the number of findings. */
uint64_t leak_report_count(const struct leak_report *found);

/* Adds a row for each leak to the open table of findings. A summary has only the tables by type. */
void leak_report_findings(struct request *request, const struct leak_report *found);

/* Reports the tables of leaks and of grown reference counts, by type. */
MUST_CHECK bool leak_report_types(struct request *request, const struct leak_report *found);
