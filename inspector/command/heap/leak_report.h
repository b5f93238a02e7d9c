/* The part of `verify` that --leaks and --baseline add. */
#pragma once

#include "command/command.h"
#include "heap/audit/baseline.h"

struct leak_report {
    struct leaks leaks;
    reference_growth_list growth; /* since the baseline */
};

void leak_report_free(struct leak_report *found);

/* How many findings it makes. */
uint64_t leak_report_count(const struct leak_report *found);

/* Rows of the open table of findings, in JSON only: text has them by type. */
void leak_report_findings(struct request *request, const struct leak_report *found);

/* The tables by type. */
MUST_CHECK bool leak_report_types(struct request *request, const struct leak_report *found);
