/* A report whose output is kept for the test to read. */
#pragma once

#include "../unit.h"
#include "report/stream.h"

#include <string.h>

struct capture {
    struct report *report;
    struct report_outcome outcome;
    struct text written;
    bool waiting;
    bool broken;
};

static bool capture_write(void *context, const char *bytes, size_t length)
{
    struct capture *capture = context;
    assert_false(capture->waiting);
    if (capture->broken)
        error_set(ERROR_SYSTEM, 0, "the disk is full");
    else
        text_append_bytes(&capture->written, bytes, length);
    return !capture->broken;
}

static bool capture_must_wait(void *context, size_t length)
{
    (void)length;
    return ((struct capture *)context)->waiting;
}

static struct report *capture_start(struct capture *capture, struct report_options options)
{
    options.write = capture_write;
    options.must_wait = capture_must_wait;
    options.context = capture;
    options.is_summary = !options.json;
    capture->report = report_create(&options);
    assert_non_null(capture->report);
    return capture->report;
}

static const char *capture_finish(struct capture *capture)
{
    assert_true(report_finish(capture->report, &capture->outcome));
    return text_string(&capture->written);
}

static void capture_free(struct capture *capture)
{
    report_destroy(capture->report);
    text_free(&capture->written);
}

#define SCOPED_REPORT(...)                              \
    CLEANUP(capture_free) struct capture capture = {0}; \
    struct report *report = capture_start(&capture, (struct report_options){__VA_ARGS__})
