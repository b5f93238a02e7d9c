/* Writes the page of `report --html`, from the moment that the findings are of. */
#pragma once

#include "command/command.h"

#define HTML_OPTIONS                                                                           \
    {"html", "FILE", "also write a page, with memory, waits and threads", .kind = VALUE_FILE}, \
    {                                                                                          \
        .name = "values", .help = "with --html: add values and keys, which may be secret"      \
    }

/* Fails if the options for a page do not fit the rest. Call this before the work starts. */
MUST_CHECK bool html_check_options(const struct request *request, bool has_one_target);

/* Reports the findings once more, to the report of the request that it is given. */
typedef bool findings_reporter(struct request *request, void *findings);

/* Does nothing without --html. Call this last: damaged stacks are read again in a new moment. */
MUST_CHECK bool html_write(struct request *request, findings_reporter *report_findings,
                           void *findings);
