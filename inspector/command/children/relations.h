/* Reports the deadlocks and the waits between the processes of a tree. */
#pragma once

#include "report/report.h"
#include "target/tree/deadlocks.h"

void relations_report(struct report *report, const struct process_waits *waits,
                      const process_deadlock_list *deadlocks);
