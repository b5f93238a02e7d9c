/* Reports the regions of a process's memory, and their change between two moments. */
#pragma once

#include "heap/memory_growth.h"
#include "report/report.h"

/* Adds "resident", "private", "shared" and "swapped", which are null unless they are measured. */
void region_report_pages(struct report *report, const struct residency *residency,
                         struct footprint footprint);

/* Adds the totals with their sentence, and the table "regions". */
void region_report_all(struct report *report, const struct memory_regions *regions);
void region_report_growth(struct report *report, const struct memory_growth *growth);
