/* The findings of an audit, each with the path to its object and to those that hold it. */
#pragma once

#include "command/command.h"
#include "heap/audit/audit.h"
#include "heap/holders/shortest_paths.h"

/* Finds the trails that the rows will need. `shortest` starts zeroed. */
MUST_CHECK bool findings_find_paths(struct graph *graph, const struct audit *audit,
                                    struct shortest_paths *shortest);

/* Rows of the open table: the doubts, or else the certain findings. */
MUST_CHECK bool findings_report(struct request *request, const struct audit *audit,
                                const struct shortest_paths *shortest, bool doubts);
