/* Reports the findings of an audit, each with the path to its object and to its holders. */
#pragma once

#include "command/command.h"
#include "heap/audit/finding_paths.h"

const char *finding_kind_name(enum finding_kind kind);

/* Adds rows to the open table: the doubtful findings, or else the certain ones. */
MUST_CHECK bool findings_report(struct request *request, const struct audit *audit,
                                const struct shortest_paths *shortest, bool doubts);
