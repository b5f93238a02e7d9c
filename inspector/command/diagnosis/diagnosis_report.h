/* Reports a diagnosis as text or JSON. */
#pragma once

#include "command/diagnosis/diagnosis.h"

void diagnosis_report(struct request *request, struct diagnosis *diagnosis);

/* Makes the report incomplete for each gap. `name` is the target's among many, or NULL. */
void diagnosis_report_gaps(struct report *report, const struct diagnosis *diagnosis,
                           const char *name);

/* Adds "summary" and "message". SUMMARY_LINE shows the two. */
void diagnosis_report_summary(struct report *report, const char *summary, const char *message);
#define SUMMARY_LINE "{_summary}{_first_line?: {_first_line@plain}}"
