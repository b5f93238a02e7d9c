/* Adds values to a report: as members in JSON, and in text as facts for the templates to use. */
#include "base/escape.h"
#include "base/utf8.h"
#include "object/identifier.h"
#include "object/text/real.h"
#include "report/json.h"
#include "report/redact.h"
#include "report/state.h"
#include "report/units.h"

#include <math.h>
#include <string.h>

bool report_begin_member(struct report *report, const char *key)
{
    struct scope *scope = report_scope(report);
    if (!report_is_open(report) || !scope_publishes(scope, key))
        return false;
    if (scope->has_members)
        text_append_char(&report->pending, ',');
    scope->has_members = true;
    if (scope->kind < SCOPE_LIST) {
        json_append_quoted(&report->pending, key, key ? strlen(key) : 0);
        text_append_char(&report->pending, ':');
    }
    return true;
}

struct fact *report_add_fact(struct report *report, const char *key, enum fact_kind kind,
                             int64_t number)
{
    size_t index = report->facts.count;
    if (report->failure.code ||
        !(vector_reserve(&report->facts, index + 1) || report_require(report, false)))
        return NULL;
    report->facts.items[report->facts.count++] = (struct fact){.key = key,
                                                               .kind = kind,
                                                               .number = number,
                                                               .start = report->strings.length,
                                                               .end = index + 1};
    report->facts.items[report_scope(report)->fact].number++;
    return &report->facts.items[index];
}

/* Content goes to a terminal as a line, which the end of the report finishes. */
static void append_content(struct report *report, const char *bytes, size_t length)
{
    if (report->options.is_terminal) {
        escape_bytes(&report->pending, bytes, length, ESCAPE_CONTROLS_BUT_LINES);
        report->line_has_begun = bytes[length - 1] != '\n';
    } else {
        report->has_raw = true;
        text_append_bytes(&report->pending, bytes, length);
    }
}

static bool append_pieces(struct report *report, const char *bytes, size_t length)
{
    for (size_t done = 0, piece = 0; done < length && report_is_open(report); done += piece) {
        piece = utf8_piece_length(bytes + done, length - done);
        if (report->options.json)
            json_append_escaped(&report->pending, bytes + done, piece);
        else if (report->is_in_content)
            append_content(report, bytes + done, piece);
        else
            line_append(report, STYLE_PLAIN, bytes + done, piece);
        report_drain(report);
    }
    return report_is_open(report);
}

bool report_append(struct report *report, const char *bytes, size_t length)
{
    return append_pieces(report, bytes, length);
}

void report_begin_content(struct report *report, const char *key, bool has_values)
{
    if (has_values && report_is_redacted(report)) {
        error_set(ERROR_USAGE, 0, "this answer is the program's own data; leave --redact out");
        report_stop(report);
    }
    report->is_in_content = !report->options.json || report_begin_member(report, key);
    if (report->options.json && report->is_in_content)
        text_append_char(&report->pending, '"');
}

void report_end_content(struct report *report)
{
    if (report->options.json && report->is_in_content)
        text_append_char(&report->pending, '"');
    report->is_in_content = false;
}

void report_begin_embedded(struct report *report)
{
    report_paragraph(report);
    if (report->options.json)
        report_begin_member(report, NULL);
    else
        line_separate(report, &report->pending);
}

void report_embed(struct report *report, const char *bytes, size_t length)
{
    /* In JSON, the only line break is the one that ends the other report. */
    length -= report->options.json && length && bytes[length - 1] == '\n';
    if (report_is_open(report))
        text_append_bytes(&report->pending, bytes, length);
    report_drain(report);
}

static void store_string(struct report *report, const char *key, enum fact_kind kind,
                         const char *bytes, size_t length)
{
    if (!bytes) {
        report_null(report, key);
    } else if (!report->options.json) {
        report_add_fact(report, key, kind, (int64_t)length);
        text_append_bytes(&report->strings, bytes, length);
        text_append_bytes(&report->strings, "", 1);
        if (report->strings.failed)
            report_require(report, text_check(&report->strings));
    } else if (report_begin_member(report, key)) {
        text_append_char(&report->pending, '"');
        append_pieces(report, bytes, length);
        text_append_char(&report->pending, '"');
    }
}

/* Every string that is not streamed passes through here, with the kind of its content. */
static void add_string(struct report *report, const char *key, enum fact_kind kind,
                       const char *bytes, size_t length)
{
    if (!report_is_redacted(report) || !length) {
        store_string(report, key, kind, bytes, length);
        return;
    }
    struct text *redacted = &report->redacted;
    text_truncate(redacted, 0);
    if (kind == FACT_DATA)
        text_append(redacted, REDACTED);
    else
        (kind == FACT_PATH ? redact_path : redact_words)(redacted, bytes, length);
    if (report_require(report, text_check(redacted)))
        store_string(report, key, kind, text_string(redacted), redacted->length);
}

static void add_text(struct report *report, const char *key, enum fact_kind kind,
                     const struct text *text)
{
    if (!text || report_require(report, text_check(text)))
        add_string(report, key, kind, text ? text_string(text) : NULL, text ? text->length : 0);
}

void report_string(struct report *report, const char *key, const char *string)
{
    add_string(report, key, FACT_STRING, string, string ? strlen(string) : 0);
}

void report_verbatim(struct report *report, const char *key, const char *string)
{
    store_string(report, key, FACT_STRING, string, string ? strlen(string) : 0);
}

void report_attribute_name(struct report *report, const char *key, const char *name, size_t length)
{
    add_string(report, key, identifier_length(name) == length ? FACT_STRING : FACT_DATA, name,
               length);
}

void report_path(struct report *report, const char *key, const char *path)
{
    add_string(report, key, FACT_PATH, path, path ? strlen(path) : 0);
}

void report_data(struct report *report, const char *key, const char *string)
{
    add_string(report, key, FACT_DATA, string, string ? strlen(string) : 0);
}

void report_text(struct report *report, const char *key, const struct text *text)
{
    add_text(report, key, FACT_STRING, text);
}

void report_path_text(struct report *report, const char *key, const struct text *path)
{
    add_text(report, key, FACT_PATH, path);
}

void report_data_text(struct report *report, const char *key, const struct text *text)
{
    add_text(report, key, FACT_DATA, text);
}

void report_repr(struct report *report, const char *key, const struct text *repr, const char *type)
{
    if (!report_is_redacted(report) || !type)
        report_data_text(report, key, repr);
    else if (redact_keeps_repr(type))
        report_text(report, key, repr);
    else
        report_format(report, key, "<%s>", type);
}

void report_long_data(struct report *report, const char *key, const struct text *start,
                      struct data_source source)
{
    if (report_is_redacted(report)) {
        report_string(report, key, REDACTED);
        return;
    }
    if (!report->options.json) {
        report_data_text(report, key, start);
        if (report_is_open(report))
            report->facts.items[report->facts.count - 1].source = source;
        return;
    }
    report_begin_content(report, key, true);
    bool is_cut = report->is_in_content && source.write(source.context, source.address);
    report_end_content(report);
    if (is_cut)
        report_boolean(report, "cut", true);
}

void report_format(struct report *report, const char *key, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_truncate(&report->scratch, 0);
    text_vprintf(&report->scratch, format, arguments);
    va_end(arguments);
    if (report_require(report, text_check(&report->scratch)))
        add_string(report, key, FACT_STRING, text_string(&report->scratch), report->scratch.length);
}

void report_null(struct report *report, const char *key)
{
    if (report->options.json && report_begin_member(report, key))
        text_append(&report->pending, "null");
}

void report_boolean(struct report *report, const char *key, bool boolean)
{
    if (!report->options.json)
        report_add_fact(report, key, FACT_INTEGER, boolean);
    else if (report_begin_member(report, key))
        text_append(&report->pending, boolean ? "true" : "false");
}

void report_address(struct report *report, const char *key, address_t address)
{
    if (!address)
        report_null(report, key);
    else if (report->options.json)
        report_format(report, key, ADDRESS, address);
    else
        report_add_fact(report, key, FACT_ADDRESS, (int64_t)address);
}

static void add_number(struct report *report, const char *key, enum fact_kind kind, int64_t number)
{
    if (!report->options.json)
        report_add_fact(report, key, kind, number);
    else if (report_begin_member(report, key))
        text_append(&report->pending, units_plain(number).text);
}

void report_integer(struct report *report, const char *key, int64_t integer)
{
    add_number(report, key, FACT_INTEGER, integer);
}

void report_integer_or_null(struct report *report, const char *key, bool exists, int64_t integer)
{
    if (exists)
        report_integer(report, key, integer);
    else
        report_null(report, key);
}

void report_real(struct report *report, const char *key, double real)
{
    SCOPED_TEXT(digits);
    if (report->options.json && !isfinite(real))
        text_append(&digits, isnan(real) ? "null" : real < 0 ? "-1e999" : "1e999");
    else
        real_append(&digits, real, REAL_WITH_POINT);
    if (!report->options.json)
        report_text(report, key, &digits);
    else if (report_require(report, text_check(&digits)) && report_begin_member(report, key))
        text_append(&report->pending, text_string(&digits));
}

void report_bytes(struct report *report, const char *key, int64_t bytes)
{
    add_number(report, key, FACT_BYTES, bytes);
}

void report_count(struct report *report, const char *key, int64_t count)
{
    add_number(report, key, FACT_COUNT, count);
}
