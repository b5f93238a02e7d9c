/*
 * Writes one HTML page that needs nothing else. The findings are markup. Each other part is a JSON
 * answer in a hidden element, which page.js draws.
 */
#pragma once

#include "report/export_file.h"
#include "report/report.h"

struct page {
    struct export_file *file;
    bool shows_values; /* otherwise every part is redacted */
    char nonce[33];    /* lets only the page's own script and style sheet run */
    struct text findings;
};

/* Set `file` and `shows_values`; zero the rest. */
MUST_CHECK bool page_begin(struct page *page, const char *title);
MUST_CHECK bool page_end(struct page *page);
void page_free(struct page *page);

/* Fills a part's report. After a failure from damage, the part shows what it has, and the cause. */
typedef bool page_filler(struct report *report, void *context);

/* Adds a text report, with a box for each paragraph. */
MUST_CHECK bool page_add_findings(struct page *page, page_filler *fill, void *context);

/* Adds a summary in JSON, with the keys for templates too, under a name that page.js knows. A
 * `row_limit` of 0 is none. */
MUST_CHECK bool page_add_part(struct page *page, const char *name, uint64_t row_limit,
                              page_filler *fill, void *context);
