/* The findings of an audit, each with the path to its object and to those that hold it. */
#pragma once

#include "command/command.h"
#include "heap/audit/audit.h"
#include "heap/holders/trails.h"

/* Finds the trails that the rows will need. `trails` starts zeroed. */
MUST_CHECK bool findings_find_trails(struct graph *graph, const struct audit *audit,
                                     struct trails *trails);

/* Rows of the open table: the doubts, or else the certain findings. */
MUST_CHECK bool findings_report(struct request *request, const struct audit *audit,
                                const struct trails *trails, bool doubts);
