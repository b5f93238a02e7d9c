#include "report/page/page.h"

#include "base/escape.h"
#include "report/stream.h"
#include "report/style.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>

extern const char page_style_sheet[], page_script[];

static void append_escaped(struct text *out, const char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (bytes[i] == '<' || bytes[i] == '&')
            text_append(out, bytes[i] == '<' ? "&lt;" : "&amp;");
        else
            text_append_char(out, bytes[i]);
    }
}

bool page_begin(struct page *page, const char *title)
{
    struct text *out = &page->file->pending;
    SCOPED_TEXT(plain);
    uint64_t random[2];
    if (getentropy(random, sizeof random) != 0)
        return fail(ERROR_SYSTEM, "cannot get random bytes: %s", strerror(errno));
    snprintf(page->nonce, sizeof page->nonce, "%016" PRIx64 "%016" PRIx64, random[0], random[1]);
    text_printf(out,
                "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                "script-src 'nonce-%s'; style-src 'nonce-%s'; base-uri 'none'; "
                "form-action 'none'; require-trusted-types-for 'script'\">\n"
                "<meta name=\"viewport\" content=\"width=device-width\">\n<title>obhead report: ",
                page->nonce, page->nonce);
    escape_bytes(&plain, title, strlen(title), ESCAPE_CONTROLS);
    append_escaped(out, text_string(&plain), plain.length);
    text_printf(out,
                "</title>\n<style nonce=\"%s\">\n%s</style>\n"
                "<header><h1>obhead report</h1><p%s</p></header>\n<main>\n",
                page->nonce, page_style_sheet,
                page->shows_values
                    ? " class=\"warning\">This page holds the program's data, secrets included."
                    : ">Values, dict keys, messages and source text are left out.");
    return text_check(&plain);
}

bool page_end(struct page *page)
{
    text_printf(&page->file->pending,
                "<noscript><p>Allow scripts to see the memory, the waits and the threads.</p>"
                "</noscript>\n</main>\n<script nonce=\"%s\">\n%s</script>\n</html>\n",
                page->nonce, page_script);
    return export_file_drain(page->file);
}

void page_free(struct page *page)
{
    text_free(&page->findings);
}

/* A part that cannot be read says why, and does not stop the others. */
static bool run_part(struct report_options options, page_filler *fill, void *context)
{
    struct report *report = report_create(&options);
    struct report_outcome outcome;
    if (!report)
        return false;
    bool is_filled = fill(report, context);
    is_filled &= report_check_stop(report);
    enum error_code code = error_last()->code;
    bool goes_on = is_filled || (code != ERROR_NO_MEMORY && code != ERROR_CANCELLED);
    if (goes_on && !is_filled)
        report_incomplete(report, "%s", error_last()->message);
    goes_on = goes_on && report_finish(report, &outcome);
    report_destroy(report);
    return goes_on;
}

static bool write_json(void *context, const char *bytes, size_t length)
{
    struct page *page = context;
    append_escaped(&page->file->pending, bytes, length);
    return export_file_drain(page->file);
}

bool page_add_part(struct page *page, const char *name, uint64_t row_limit, page_filler *fill,
                   void *context)
{
    struct report_options options = {.write = write_json,
                                     .context = page,
                                     .row_limit = row_limit,
                                     .json = true,
                                     .publishes_all = true,
                                     .is_summary = true,
                                     .is_redacted = !page->shows_values};
    text_printf(&page->file->pending, "<div hidden id=\"%s-answer\">", name);
    if (!run_part(options, fill, context))
        return false;
    text_append(&page->file->pending, "</div>\n");
    return true;
}

static bool keep_findings(void *context, const char *bytes, size_t length)
{
    struct page *page = context;
    text_append_bytes(&page->findings, bytes, length);
    return text_check(&page->findings);
}

/* The report has escaped the target's controls, so each sequence is one of its own styles. */
static const char *append_style(struct text *out, const char *sequence)
{
    static const char *const classes[] = {[STYLE_HEADING] = "heading",
                                          [STYLE_NAME] = "name",
                                          [STYLE_TYPE] = "type",
                                          [STYLE_FAINT] = "faint",
                                          [STYLE_WARNING] = "warning"};
    for (enum style style = STYLE_HEADING; style < COUNT_OF(classes); style++) {
        size_t length = strlen(style_sequence(style));
        if (strncmp(sequence, style_sequence(style), length) == 0) {
            text_printf(out, "<span class=\"%s\">", classes[style]);
            return sequence + length;
        }
    }
    text_append(out, "</span>");
    return sequence + strnlen(sequence, strlen(STYLE_RESET));
}

bool page_add_findings(struct page *page, page_filler *fill, void *context)
{
    struct text *out = &page->file->pending;
    struct report_options options = {.write = keep_findings,
                                     .context = page,
                                     .color = true,
                                     .is_summary = true,
                                     .is_redacted = !page->shows_values};
    if (!run_part(options, fill, context))
        return false;
    text_append(out, "<section id=\"findings\">\n<pre>");
    for (const char *next = text_string(&page->findings); *next;) {
        if (*next == *STYLE_RESET) {
            next = append_style(out, next);
        } else if (strncmp(next, "\n\n", 2) == 0) {
            text_append(out, "</pre>\n<pre>");
            next += 2;
        } else {
            append_escaped(out, next++, 1);
        }
    }
    text_append(out, "</pre>\n</section>\n");
    return true;
}
