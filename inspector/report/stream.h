/* Creates and finishes a report, and says where its output goes. Commands need only report.h. */
#pragma once

#include "base/progress.h"
#include "report/report.h"

struct report_options {
    /* False, with the error set, ends the report. A piece is made of whole characters. */
    bool (*write)(void *context, const char *bytes, size_t length);
    /* Whether the first `length` bytes of output must still be held back. May be NULL. */
    bool (*must_wait)(void *context, size_t length);
    void *context;
    const struct progress *progress;
    uint64_t row_limit; /* 0 for all */
    unsigned width;     /* 0 never cuts a table */
    bool is_terminal;
    bool color;
    bool json;
    bool publishes_all; /* JSON also has the keys that start with "_" */
    bool is_redacted;   /* the target's data is left out; see redact.h */
    bool is_summary;    /* for a reader: commands fold, group and shorten what they report */
};

struct report *report_create(const struct report_options *options);

/* Drops whatever has not been written. Takes NULL. */
void report_destroy(struct report *report);

/* Whether the report has any row, and whether any output has been written. */
bool report_has_rows(const struct report *report);
bool report_has_written(const struct report *report);

/* Whether the output so far is malformed unless report_finish() ends it. */
bool report_needs_ending(const struct report *report);

/* Fails with the report's own error once it has closed. */
MUST_CHECK bool report_check_open(const struct report *report);

/* Call this when the command has returned. After report_stop() it fails with that error, and
 * reopens the report so that it can be finished. */
MUST_CHECK bool report_check_stop(struct report *report);

/* Another report in the same format can be the next item of the open list. Its output is added
 * as it is, in any number of pieces. */
void report_begin_embedded(struct report *report);
void report_embed(struct report *report, const char *bytes, size_t length);

struct report_outcome {
    bool incomplete;
    bool check_failed;
    const char *unsaid_reason; /* why raw output is incomplete, which it cannot say itself */
};

/* Closes all that is open and writes the rest. False if the report failed, now or earlier. */
MUST_CHECK bool report_finish(struct report *report, struct report_outcome *outcome);
